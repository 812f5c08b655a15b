#include "viewer-cli/analysis/findings/kept.h"

struct gatherer {
    kept_list list;
    struct map places;      /* cause and site -> index */
    finding_list *findings; /* those that are asked about */
    uint32_t *lines;        /* by call info: a number for its site and its name */
    struct map advised;     /* line and finding, where that says that the line's waits can go */
};

/* An event that was recorded late counts as kept, unless moving it gains something of note. */
static bool is_kept(const struct gatherer *gatherer, enum cause cause, enum data data)
{
    if (data != DATA_SHARED || cause != CAUSE_EVENT_WAIT)
        return data == DATA_KEPT;
    array_each (finding, gatherer->findings)
        if (finding->cause == cause && finding->evidence.data >= DATA_SHARED)
            return false;
    return true;
}

static uint32_t *number_lines(const struct trace *trace)
{
    struct intern known = {0};
    uint32_t *lines = indices_of_none(trace->call_infos.count);
    for (size_t index = 0; index < trace->call_infos.count; index++) {
        const struct trace_call_info *info = &trace->call_infos.items[index];
        uintptr_t key[] = {(uintptr_t)info->name, info->site};
        lines[index] = intern_bytes(&known, key, sizeof key, NULL);
    }
    intern_free(&known);
    return lines;
}

static uint64_t advice_key(const struct gatherer *gatherer, uint32_t info,
                           const struct finding *finding)
{
    return pair_key(gatherer->lines[info], (uint32_t)(finding - gatherer->findings->items));
}

/* Following its own stream is what most operations should do, and is not worth a list. */
static void add_wait(const struct model *model, void *context, struct wait wait)
{
    struct gatherer *gatherer = context;
    enum data data = wait_data(model, &wait);
    if (!cause_has(wait.cause, CAUSE_ORDERS) || wait.cause == CAUSE_STREAM_ORDER)
        return;
    uint32_t site = wait_site(model, &wait);
    array_each (finding, gatherer->findings) {
        if (finding->cause != wait.cause || data_is_doubtful(finding->evidence.data))
            continue;
        if (wait.held_by == NONE) {
            finding->needed_waits +=
                trace_weigh(model->trace, wait.op, data > finding->evidence.data);
        } else if (data <= finding->evidence.data) {
            map_put(&gatherer->advised,
                    advice_key(gatherer, model->trace->calls.items[wait.held_by].info, finding), 0);
        }
    }
    if (!is_kept(gatherer, wait.cause, data))
        return;
    uint32_t index = map_number(&gatherer->places, pair_key(wait.cause, site));
    if (index == gatherer->list.count || !gatherer->list.items)
        array_push(&gatherer->list, (struct kept){.site = site});
    evidence_add(model, &gatherer->list.items[index].evidence, wait);
}

/* A user changes a line, and so all its calls: those of set-up too, and those that held nothing up.
 */
static void count_needed_calls(const struct totals *totals, const struct gatherer *gatherer)
{
    const struct trace *trace = totals->model->trace;
    for (uint32_t info = 0; gatherer->advised.count && info < trace->call_infos.count; info++) {
        array_each (finding, gatherer->findings) {
            if (trace->call_infos.items[info].result != 0 ||
                map_get(&gatherer->advised, advice_key(gatherer, info, finding)) == NONE)
                continue;
            for (unsigned data = finding->evidence.data + 1; data < DATA_COUNT; data++)
                finding->needed_waits += totals->calls[info][data];
        }
    }
}

static int compare_kept(const void *left, const void *right)
{
    const struct evidence *a = &((const struct kept *)left)->evidence;
    const struct evidence *b = &((const struct kept *)right)->evidence;
    return a->waited_ns != b->waited_ns ? compare64(b->waited_ns, a->waited_ns)
                                        : compare64(a->example.op, b->example.op);
}

kept_list kept_find(const struct totals *totals, const bool *scope, int64_t span_ns,
                    finding_list *findings, size_t first)
{
    const struct model *model = totals->model;
    finding_list own = {.items = first < findings->count ? &findings->items[first] : NULL,
                        .count = findings->count - first};
    struct gatherer gatherer = {.findings = &own, .lines = number_lines(model->trace)};
    evidence_visit(model, scope, add_wait, &gatherer);
    count_needed_calls(totals, &gatherer);
    free(gatherer.lines);
    map_free(&gatherer.advised);
    map_free(&gatherer.places);
    kept_list *list = &gatherer.list;
    array_sort(list, compare_kept);
    while (list->count &&
           (double)list->items[list->count - 1].evidence.waited_ns < OF_NOTE * (double)span_ns)
        list->count--;
    return *list;
}
