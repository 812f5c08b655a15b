#include "viewer-cli/analysis/waits/blocking.h"

#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/model/blame.h"

#include <string.h>

static enum cause cause_of_call(const struct model *model, uint32_t call)
{
    switch (model_role(model, call)) {
    case ROLE_SYNC_CONTEXT:
    case ROLE_SYNC_STREAM:
    case ROLE_SYNC_EVENT:
        return CAUSE_HOST_SYNC;
    case ROLE_COPY:
    case ROLE_COPY_ASYNC:
        return blame_copy(model, call);
    case ROLE_FREE:
        return CAUSE_ALLOCATION;
    default:
        return CAUSE_NONE;
    }
}

static struct blocking_site describe(const struct trace *trace, const char *name, uint32_t index,
                                     enum cause cause)
{
    if (index == NONE)
        return (struct blocking_site){.cause = cause,
                                      .call = text_copy(name),
                                      .place = text_copy(""),
                                      .region = text_copy(""),
                                      .source = text_copy("")};
    const struct trace_site *site = &trace->sites.items[index];
    /* Two checkouts lie in different folders. */
    char *region =
        text_format("%s %s", basename(*site->file ? site->file : site->module), site->function);
    return (struct blocking_site){.cause = cause,
                                  .call = text_copy(name),
                                  .place = site_text(site),
                                  .region = region,
                                  .source = text_copy(site->source),
                                  .line = site->line ? site->line : site->offset};
}

static void site_free(struct blocking_site *site)
{
    free(site->call);
    free(site->place);
    free(site->region);
    free(site->source);
}

static uint32_t add_site(blocking_list *sites, struct intern *places, struct blocking_site site)
{
    bool is_new;
    char *key = text_format("%d %s", site.cause, *site.place ? site.place : site.call);
    uint32_t index = intern_text(places, key, &is_new);
    free(key);
    if (is_new)
        array_push(sites, site);
    else
        site_free(&site);
    return index;
}

static void count_call(struct blocking_tally *tally, uint32_t index, bool may_go, bool is_one_off)
{
    if (index >= tally->sites.count)
        return;
    struct blocking_site *site = &tally->sites.items[index];
    site->count += !is_one_off;
    site->steady_count += is_one_off ? -may_go : may_go;
}

/* A framework may wait for the GPU without any CUDA call. */
static uint32_t site_of_sleep(struct blocking_tally *tally, const struct trace *trace,
                              const struct sleep *sleep)
{
    return add_site(&tally->sites, &tally->places,
                    describe(trace, "a wait outside CUDA", trace->samples.items[sleep->sample].site,
                             sleep->cause));
}

static uint32_t site_of_call(struct blocking_tally *tally, const struct trace *trace, uint32_t call,
                             enum cause cause)
{
    uint64_t key = pair_key(trace->calls.items[call].info, cause);
    if (map_get(&tally->known, key) == NONE) {
        char name[128];
        api_display_name(trace_call_info_of(trace, call)->name, name, sizeof name);
        map_put(&tally->known, key,
                add_site(&tally->sites, &tally->places,
                         describe(trace, name, trace_call_info_of(trace, call)->site, cause)));
    }
    return map_get(&tally->known, key);
}

void blocking_tally_add(struct blocking_tally *tally, const struct segment *segment,
                        const bool *one_off)
{
    const struct model *model = segment->model;
    const bool *scope = one_off ? one_off : segment->visible;
    uint32_t first = selection_first(model, segment->visible);
    for (uint32_t call = 0; call < model->trace->calls.count; call++) {
        const struct call_facts *facts = &model->calls[call];
        if (!segment_owns(segment, model->trace->calls.items[call].start_ns))
            continue;
        const struct sleep *sleep = model_sleep_before(model, call);
        if (sleep && sleep->cause == CAUSE_HOST_SYNC && sleep->blocker != NONE &&
            facts->next_op != NONE && scope[facts->next_op])
            count_call(tally, site_of_sleep(tally, model->trace, sleep), true, one_off);
        enum cause cause = cause_of_call(model, call);
        uint32_t op = facts->next == NONE ? NONE : model->calls[facts->next].next_op;
        if (cause && op != NONE && op != first && scope[op])
            count_call(tally, site_of_call(tally, model->trace, call, cause),
                       facts->data != DATA_SHARED && facts->data != DATA_KEPT, one_off);
    }
}

void blocking_tally_free(struct blocking_tally *tally)
{
    blocking_free(&tally->sites);
    intern_free(&tally->places);
    map_free(&tally->known);
}

void blocking_free(blocking_list *sites)
{
    array_each (site, sites)
        site_free(site);
    array_free(sites);
}

enum likeness {
    SAME_TEXT,
    SAME_LINE,
    SAME_CALL,
    LIKENESS_COUNT,
};

static bool is_alike(const struct blocking_site *a, const struct blocking_site *b,
                     enum likeness likeness)
{
    if (a->cause != b->cause || strcmp(a->region, b->region) != 0)
        return false;
    if (likeness == SAME_TEXT)
        return *a->source && strcmp(a->source, b->source) == 0;
    return strcmp(a->call, b->call) == 0 && (likeness == SAME_CALL || a->line == b->line);
}

bool *blocking_new(const blocking_list *before, const blocking_list *after)
{
    bool *is_new = memory_zeroed(after->count, sizeof *is_new);
    bool *is_taken = memory_zeroed(before->count, sizeof *is_taken);
    memset(is_new, true, after->count);
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        for (size_t i = 0; i < after->count; i++) {
            for (size_t j = 0; is_new[i] && j < before->count; j++) {
                if (is_taken[j] || !is_alike(&after->items[i], &before->items[j], likeness))
                    continue;
                is_taken[j] = true;
                is_new[i] = false;
            }
        }
    }
    free(is_taken);
    return is_new;
}
