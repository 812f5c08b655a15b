#include "viewer-cli/analysis/sites.h"

#include <inttypes.h>

struct gatherer {
    site_list *by_cause;
    struct map places; /* cause and site -> index in that cause's list */
};

static void add_wait(const struct model *model, void *context, struct wait wait)
{
    struct gatherer *gatherer = context;
    uint32_t site = wait_site(model, &wait);
    if (site == NONE)
        return;
    site_list *list = &gatherer->by_cause[wait.cause];
    uint32_t place = map_get(&gatherer->places, pair_key(wait.cause, site));
    if (place == NONE) {
        place = (uint32_t)list->count;
        map_put(&gatherer->places, pair_key(wait.cause, site), place);
        array_push(list, (struct site_share){site});
    }
    evidence_add(model, &list->items[place].evidence, wait);
}

static int compare_waits(const void *left, const void *right)
{
    const struct site_share *a = left;
    const struct site_share *b = right;
    int order = compare64(b->evidence.waited_ns, a->evidence.waited_ns);
    return order ? order : compare64(a->evidence.example.op, b->evidence.example.op);
}

void sites_gather(const struct model *model, const bool *scope, site_list by_cause[CAUSE_COUNT])
{
    struct gatherer gatherer = {by_cause};
    if (model->trace->sites.count)
        evidence_visit(model, scope, add_wait, &gatherer);
    map_free(&gatherer.places);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        array_sort(&by_cause[cause], compare_waits);
}

bool sites_add_calls(const struct trace *trace, const bool *chosen, struct call_set *set)
{
    bool any = false;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t site = trace_form_of(trace, call)->site;
        if (site != NONE && chosen[site])
            any = set->calls[call] = true;
    }
    for (uint32_t op = 0; op < trace->ops.count; op++)
        set->ops[op] |= trace->ops.items[op].call != NONE && set->calls[trace->ops.items[op].call];
    return any;
}

bool sites_share_cause(const struct model *model, uint32_t site, enum cause cause)
{
    if (!cause_has(cause, CAUSE_ON_HOST) || cause == CAUSE_HOST_CALLBACK)
        return true;
    for (uint32_t call = 0; call < model->trace->calls.count; call++) {
        const struct call_facts *facts = &model->calls[call];
        if ((facts->cause == cause || facts->pause_cause == cause) && facts->next_op != NONE &&
            trace_form_of(model->trace, call)->site != site)
            return true;
    }
    return false;
}

char *site_text(const struct trace_site *site)
{
    const char *in = *site->function ? " in " : "";
    if (*site->file)
        return text_format("%s:%" PRId64 "%s%s", site->file, site->line, in, site->function);
    return text_format("%s+0x%" PRIx64 "%s%s", site->module, (uint64_t)site->offset, in,
                       site->function);
}
