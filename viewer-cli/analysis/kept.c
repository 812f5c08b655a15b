#include "viewer-cli/analysis/kept.h"

struct gatherer {
    kept_list list;
    struct map places; /* cause and site -> index */
    finding_list *findings;
    uint32_t device;
};

/* An event that was recorded late counts as kept, unless moving it gains something of note. */
static bool is_kept(const struct gatherer *gatherer, enum cause cause, enum data data)
{
    if (data != DATA_SHARED || cause != CAUSE_EVENT_WAIT)
        return data == DATA_KEPT;
    array_each (finding, gatherer->findings)
        if (finding->device == gatherer->device && finding->cause == cause &&
            finding->evidence.data >= DATA_SHARED)
            return false;
    return true;
}

/* Following its own stream is what most operations should do, and is not worth a list. */
static void add_wait(const struct model *model, void *context, struct wait wait)
{
    struct gatherer *gatherer = context;
    enum data data = wait_data(model, &wait);
    if (data == DATA_NONE || wait.cause == CAUSE_STREAM_ORDER)
        return;
    uint32_t site = wait_site(model, &wait);
    array_each (finding, gatherer->findings)
        finding->needed_waits +=
            trace_weigh(model->trace, wait.op,
                        finding->device == gatherer->device && finding->cause == wait.cause &&
                            data > finding->evidence.data &&
                            wait_site(model, &finding->evidence.example) == site);
    if (!is_kept(gatherer, wait.cause, data))
        return;
    uint32_t index = map_number(&gatherer->places, pair_key(wait.cause, site));
    if (index == gatherer->list.count || !gatherer->list.items)
        array_push(&gatherer->list, (struct kept){.site = site});
    evidence_add(model, &gatherer->list.items[index].evidence, wait);
}

static int compare_kept(const void *left, const void *right)
{
    const struct evidence *a = &((const struct kept *)left)->evidence;
    const struct evidence *b = &((const struct kept *)right)->evidence;
    return a->waited_ns != b->waited_ns ? compare64(b->waited_ns, a->waited_ns)
                                        : compare64(a->example.op, b->example.op);
}

kept_list kept_find(const struct model *model, const bool *scope, int64_t span_ns,
                    finding_list *findings, uint32_t device)
{
    struct gatherer gatherer = {.findings = findings, .device = device};
    evidence_visit(model, scope, add_wait, &gatherer);
    map_free(&gatherer.places);
    kept_list *list = &gatherer.list;
    array_sort(list, compare_kept);
    while (list->count &&
           (double)list->items[list->count - 1].evidence.waited_ns < OF_NOTE * (double)span_ns)
        list->count--;
    return *list;
}
