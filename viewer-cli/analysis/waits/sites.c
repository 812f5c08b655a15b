#include "viewer-cli/analysis/waits/sites.h"

#include "viewer-cli/analysis/waits/stack_tally.h"

#include <inttypes.h>

struct gatherer {
    site_list *by_cause;
    cause_set keep_uncertain_waits;
    uint32_t *lines;   /* by site */
    struct map places; /* cause and site -> index in that cause's list */
    struct stack_tally stacks[CAUSE_COUNT];
};

/* Returns a new array by site: the first one at the same line. For time outside CUDA, it does not
 * matter which library the next call went through. */
static uint32_t *find_lines(const struct trace *trace)
{
    uint32_t *lines = indices_of_none(trace->sites.count);
    uint32_t *first_of = indices_of_none(trace->sites.count);
    struct intern places = {0};
    for (uint32_t index = 0; index < trace->sites.count; index++) {
        struct trace_site place = trace->sites.items[index];
        place.via = place.source = NULL;
        bool is_new;
        uint32_t *first = &first_of[intern_bytes(&places, &place, sizeof place, &is_new)];
        lines[index] = *first = is_new ? index : *first;
    }
    intern_free(&places);
    free(first_of);
    return lines;
}

static void add_wait(const struct model *model, void *context, struct wait wait)
{
    struct gatherer *gatherer = context;
    uint32_t site = wait_site(model, &wait);
    if (site == NONE || !wait_is_removable(model, &wait, gatherer->keep_uncertain_waits))
        return;
    site = wait.held_outside ? gatherer->lines[site] : site;
    site_list *list = &gatherer->by_cause[wait.cause];
    uint32_t place = map_get(&gatherer->places, pair_key(wait.cause, site));
    if (place == NONE) {
        place = (uint32_t)list->count;
        map_put(&gatherer->places, pair_key(wait.cause, site), place);
        array_push(list, (struct site_share){.site = site});
    }
    evidence_add(model, &list->items[place].evidence, wait);
    stack_tally_add(&gatherer->stacks[wait.cause],
                    (struct stack_time){.owner = place,
                                        .frame = wait_stack(model, &wait).frame,
                                        .key = NONE,
                                        .ns = trace_weigh(model->trace, wait.op, wait.waited_ns)});
}

static int compare_waits(const void *left, const void *right)
{
    const struct site_share *a = left;
    const struct site_share *b = right;
    int order = compare64(b->evidence.waited_ns, a->evidence.waited_ns);
    return order ? order : compare64(a->evidence.example.op, b->evidence.example.op);
}

void sites_gather(const struct model *model, const bool *scope, cause_set keep_uncertain_waits,
                  site_list by_cause[CAUSE_COUNT])
{
    struct gatherer gatherer = {.by_cause = by_cause,
                                .keep_uncertain_waits = keep_uncertain_waits,
                                .lines = find_lines(model->trace)};
    if (model->trace->sites.count)
        evidence_visit(model, scope, add_wait, &gatherer);
    map_free(&gatherer.places);
    free(gatherer.lines);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        site_list *list = &by_cause[cause];
        struct origin *origins = stack_tally_finish(&gatherer.stacks[cause], model, list->count);
        array_each (share, list)
            share->origin = origins[share - list->items];
        free(origins);
        array_sort(list, compare_waits);
    }
}

bool sites_add_calls(const struct model *model, const bool *chosen, struct call_set *set)
{
    const struct trace *trace = model->trace;
    bool any = false;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t site = trace_call_info_of(trace, call)->site;
        const struct trace_sample *sample = sample_before_call(model, call);
        uint32_t before = sample ? sample->site : NONE;
        if ((site != NONE && chosen[site]) || (before != NONE && chosen[before]))
            any = set->calls[call] = true;
    }
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t captured_at = trace_placement_of(trace, op)->site;
        set->ops[op] |= trace->ops.items[op].call != NONE && set->calls[trace->ops.items[op].call];
        if (captured_at != NONE && chosen[captured_at])
            any = set->ops[op] = true;
    }
    return any;
}

bool *sites_of_share(const struct trace *trace, const struct site_share *share)
{
    bool *chosen = memory_zeroed(trace->sites.count, sizeof *chosen);
    uint32_t *lines = find_lines(trace);
    for (uint32_t site = 0; site < trace->sites.count; site++)
        chosen[site] = (share->evidence.example.held_outside ? lines[site] : site) == share->site;
    free(lines);
    return chosen;
}

bool sites_share_cause(const struct model *model, const bool *chosen, enum cause cause)
{
    if (!cause_has(cause, CAUSE_ON_HOST) || cause_info(cause)->tie_rank)
        return true;
    for (uint32_t call = 0; call < model->trace->calls.count; call++) {
        const struct call_facts *facts = &model->calls[call];
        uint32_t site = trace_call_info_of(model->trace, call)->site;
        if ((facts->cause == cause || facts->outside_cause == cause) && facts->next_op != NONE &&
            (site == NONE || !chosen[site]))
            return true;
    }
    return false;
}

char *site_text(const struct trace_site *site)
{
    const char *in = *site->function ? " in " : "";
    if (*site->file)
        return text_format("%s:%" PRId64 "%s%s", site->file, site->line, in, site->function);
    if (!site->offset && *site->function)
        return text_format("%s%s%s", site->module, *site->module ? in : "", site->function);
    return text_format("%s+0x%" PRIx64 "%s%s", site->module, (uint64_t)site->offset, in,
                       site->function);
}

char *site_text_of_frame(const struct trace_frame *frame)
{
    struct trace_site site = frame_as_site(frame);
    return site_text(&site);
}
