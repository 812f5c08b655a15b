#include "viewer-cli/analysis/memory/shortage.h"

/* A choice: a reading that is older says little of the moment of a refusal. */
#define FRESH_READING_NS (2 * SECOND_NS)

enum {
    /* Choices. A request can be small where much more would have followed, so a cause holds at
     * least this fraction of the memory. Growth needs less, since earlier steps did fit. */
    CAUSE_FRACTION = 10,
    GROWTH_FRACTION = 100,
    /* Within this fraction of its size, the program and its context fill the GPU. */
    FULL_FRACTION = 20,
};

static struct refusal bare_refusal(uint32_t process, int64_t at_ns, struct trace_place place)
{
    struct refusal refusal = {.at_ns = at_ns, .process = process, .device = NONE, .place = place};
    for (enum refusal_figure figure = 0; figure < REFUSAL_FIGURE_COUNT; figure++)
        refusal.bytes[figure] = -1;
    return refusal;
}

/* torch/cuda/ has the functions by which a program asks that itself. */
static bool is_inside_operator(const struct trace *trace, struct trace_place place)
{
    uint32_t frame = frames_python(trace, place.frame);
    const char *file = frame == NONE ? "" : trace->frames.items[frame].file;
    return strncmp(file, "torch/", strlen("torch/")) == 0 && !strstr(file, "torch/cuda/");
}

/* An exception is recorded at the program's exit, when much may have been freed. */
static struct refusal refusal_of_exception(uint32_t process, const struct refusals *refusals,
                                           const struct process_ending *ending, bool is_last)
{
    int64_t worked_ns = max64(ending->last_launch_ns, ending->last_allocation_ns);
    struct refusal refusal =
        refusals->uncaught.is_uncaught
            ? refusals->uncaught
            : bare_refusal(process, worked_ns, (struct trace_place){.site = NONE, .frame = NONE});
    if (!is_last)
        return refusal;
    refusal.at_ns = refusals->last.at_ns;
    refusal.device = refusals->last.device;
    if (refusal.place.site == NONE)
        refusal.place = refusals->last.place;
    if (refusal.bytes[REFUSAL_REQUESTED] < 0)
        refusal.bytes[REFUSAL_REQUESTED] = refusals->last.bytes[REFUSAL_REQUESTED];
    return refusal;
}

/* Returns whether the process ended so. */
static bool find_in_process(struct ledger *ledger, uint32_t process, struct refusal *refusal,
                            bool *is_suspected)
{
    struct process_ending ending = reader_process_ending(&ledger->reader, process);
    struct refusals refusals = reader_refusals(&ledger->reader, process);
    bool is_last = refusals.count &&
                   refusals.last.at_ns >= max64(ending.last_launch_ns, ending.last_allocation_ns);
    *is_suspected = !ending.is_known;
    if (*is_suspected) {
        *refusal =
            is_last ? refusals.last : bare_refusal(process, ending.asked_ns, ending.asked_at);
        return ending.asked_ns && is_inside_operator(ledger->trace, ending.asked_at);
    }
    if (refusals.uncaught.is_uncaught || ending.has_memory_error) {
        *refusal = refusal_of_exception(process, &refusals, &ending, is_last);
        /* A launcher may end it on its way out, when a peer has run out a moment earlier. */
        return ending.has_failed || ending.was_signalled;
    }
    *refusal = refusals.last;
    return ending.has_failed && is_last;
}

static bool find_first(struct shortage *shortage)
{
    struct ledger *ledger = &shortage->use.ledger;
    bool has_one = false;
    for (uint32_t process = 0; process < ledger->trace->processes.count; process++) {
        struct refusal refusal;
        bool is_suspected;
        if (!find_in_process(ledger, process, &refusal, &is_suspected) ||
            (has_one &&
             (is_suspected != shortage->is_suspected ? is_suspected
                                                     : refusal.at_ns >= shortage->refusal.at_ns)))
            continue;
        has_one = true;
        shortage->refusal = refusal;
        shortage->is_suspected = is_suspected;
        if (refusal.device == NONE)
            shortage->refusal.device = ledger->process_devices[process];
    }
    return has_one;
}

static bool take_totals(struct totals *totals, struct segments *segments)
{
    return segments->plan.op_rows && totals_take(totals,
                                                 (struct source){.model = &segments->op_configs,
                                                                 .plan = &segments->plan,
                                                                 .segments = segments},
                                                 (struct totals_order){0});
}

/* It may have run out in another loop than the main one, such as an evaluation's. Without a main
 * one, that is sought in the second half of the run. Returns whether `later` has such a loop. */
static bool find_last_loop(struct totals *later, struct segments *segments, sqlite3 *database,
                           const struct device_totals *own)
{
    const struct usage *usage = &own->whole.usage;
    struct filter filter = FILTER_ALL;
    filter.from_ns =
        own->steps.all.count ? own->steps.last_ns : usage->first_ns + usage->span_ns / 2;
    if (filter.from_ns >= usage->last_ns)
        return false;
    segments_plan(segments, database, &filter);
    own = segments_open(segments, DEPTH_GATES) && take_totals(later, segments)
              ? memory_totals_on(later, own->device)
              : NULL;
    return own && steps_steady_count(&own->steps) > STRETCH_COUNT;
}

static void measure_use(struct memory_use *use, const struct refusal *refusal)
{
    struct totals all = {0};
    struct totals later = {0};
    struct segments last_part = {0};
    const struct totals *totals = take_totals(&all, &use->ledger.segments) ? &all : NULL;
    const struct device_totals *own = memory_totals_on(totals, refusal->device);
    if (own && find_last_loop(&later, &last_part, use->ledger.reader.database, own))
        totals = &later;
    struct filter filter = FILTER_ALL;
    filter.to_ns = refusal->at_ns + 1;
    memory_use_measure(use, &filter, totals);
    totals_free(&later);
    totals_free(&all);
    segments_free(&last_part);
}

static void measure(struct shortage *shortage)
{
    struct memory_use *use = &shortage->use;
    const struct refusal *refusal = &shortage->refusal;
    measure_use(use, refusal);
    array_each (memory, &use->devices)
        if (memory->device == refusal->device)
            shortage->memory = memory;
    holding_list stacks = ledger_stacks_at(&use->ledger, refusal->device, refusal->at_ns);
    shortage->held_bytes = holdings_bytes(&stacks);
    shortage->lines = ledger_lines(&use->ledger, &stacks, NULL);
    shortage->total_bytes =
        max64(use->ledger.trace->devices.items[refusal->device].memory_bytes, 0);
    if (!shortage->total_bytes && shortage->memory)
        shortage->total_bytes = shortage->memory->total_bytes;
    array_free(&stacks);
}

/* Returns the free bytes, or a negative number. */
static int64_t find_others(struct shortage *shortage)
{
    const struct refusal *refusal = &shortage->refusal;
    const int64_t *bytes = refusal->bytes;
    const struct memory_reading *reading = &shortage->use.levels.devices[refusal->device].latest;
    bool is_fresh = reading->total_bytes && refusal->at_ns - reading->at_ns < FRESH_READING_NS;
    if (is_fresh && reading->own_bytes >= 0)
        shortage->other_bytes =
            max64(reading->used_bytes - max64(reading->reserved_bytes, 0) - reading->own_bytes, 0);
    else if (bytes[REFUSAL_FREE] >= 0 && bytes[REFUSAL_PROCESS] >= 0 && shortage->total_bytes)
        shortage->other_bytes =
            max64(shortage->total_bytes - bytes[REFUSAL_FREE] - bytes[REFUSAL_PROCESS], 0);
    if (bytes[REFUSAL_FREE] >= 0 || shortage->other_bytes < 0)
        return bytes[REFUSAL_FREE];
    return max64(shortage->total_bytes - shortage->other_bytes - shortage->held_bytes, 0);
}

/* A trimmed trace shows the rate, and still has all that the line has kept since the start. */
static int64_t grown_bytes_of(const struct shortage *shortage)
{
    const struct device_memory *memory = shortage->memory;
    if (!memory || !memory->growth.lines.count || memory_grows_by_caching(memory))
        return 0;
    if (!shortage->use.is_trimmed)
        return memory->growth.grown_bytes;
    const struct stretch *stretches = memory->level->stretches;
    int64_t seen_ns = max64(stretches[STRETCH_COUNT - 1].from_ns - stretches->from_ns, 1);
    int64_t kept_bytes = 0;
    array_each (line, &shortage->lines)
        if (line->place.site == memory->growth.lines.items->place.site)
            kept_bytes += line->bytes;
    return (int64_t)lesser((double)kept_bytes, (double)memory->growth.grown_bytes *
                                                   (double)shortage->refusal.at_ns /
                                                   (double)seen_ns);
}

/* Growth may have gone on for long before the part of the run that the trace has. */
static bool may_hide_growth(const struct shortage *shortage)
{
    const struct device_memory *memory = shortage->memory;
    return (shortage->use.is_trimmed || shortage->use.lacks_earlier) &&
           (!memory || memory->growth.steps <= 0 || memory->growth.step_bytes);
}

/* The cause is whichever holds the most, of those without which the request would have been met. */
static enum shortage_cause find_cause(struct shortage *shortage)
{
    const int64_t *bytes = shortage->refusal.bytes;
    int64_t wanted_bytes = bytes[REFUSAL_REQUESTED];
    int64_t free_bytes = find_others(shortage);
    int64_t allowed_bytes = bytes[REFUSAL_ALLOWED];
    bool is_capped = allowed_bytes >= 0 && shortage->held_bytes + wanted_bytes > allowed_bytes;
    if (is_capped)
        free_bytes = max64(allowed_bytes - shortage->held_bytes, 0);
    int64_t limit_bytes = is_capped ? allowed_bytes : shortage->total_bytes;
    int64_t cached_bytes = max64(bytes[REFUSAL_CACHED], 0);
    int64_t other_bytes = is_capped ? 0 : max64(shortage->other_bytes, 0);
    int64_t grown_bytes = grown_bytes_of(shortage);
    /* An allocator also grows as it fragments. */
    const int64_t amounts[] = {[SHORTAGE_GROWTH] =
                                   2 * cached_bytes > grown_bytes &&
                                           cached_bytes >= shortage->held_bytes / CAUSE_FRACTION
                                       ? 0
                                       : grown_bytes,
                               [SHORTAGE_FRAGMENTATION] = cached_bytes,
                               [SHORTAGE_NEIGHBOUR] = other_bytes};
    enum shortage_cause cause = SHORTAGE_UNKNOWN;
    for (enum shortage_cause each = SHORTAGE_GROWTH; each <= SHORTAGE_NEIGHBOUR; each++) {
        int64_t least_bytes = (shortage->held_bytes + other_bytes) /
                              (each == SHORTAGE_GROWTH ? GROWTH_FRACTION : CAUSE_FRACTION);
        if (amounts[each] >= max64(least_bytes, wanted_bytes - max64(free_bytes, 0)) &&
            amounts[each] > amounts[cause])
            cause = each;
    }
    if (cause || wanted_bytes < 0 || !limit_bytes || may_hide_growth(shortage))
        return cause;
    int64_t own_bytes = max64(shortage->held_bytes, bytes[REFUSAL_PROCESS]);
    bool fills =
        own_bytes + other_bytes + wanted_bytes >= limit_bytes - limit_bytes / FULL_FRACTION;
    return fills ? SHORTAGE_SIZE : SHORTAGE_UNKNOWN;
}

struct shortage *shortage_find(sqlite3 *database)
{
    if (!reader_may_have_run_out(database))
        return NULL;
    struct shortage *shortage = memory_zeroed(1, sizeof *shortage);
    struct ledger *ledger = &shortage->use.ledger;
    shortage->other_bytes = -1;
    bool has_one = ledger_open(ledger, database, &FILTER_ALL) && find_first(shortage);
    if (has_one)
        shortage->line = ledger_line_of(ledger, shortage->refusal.place);
    if (has_one && shortage->refusal.device != NONE) {
        measure(shortage);
        shortage->cause = shortage->is_suspected ? SHORTAGE_UNKNOWN : find_cause(shortage);
    }
    if (has_one && !*ledger->reader.error.text)
        return shortage;
    shortage_free(shortage);
    return NULL;
}

void shortage_free(struct shortage *shortage)
{
    if (!shortage)
        return;
    array_free(&shortage->lines);
    memory_use_free(&shortage->use);
    free(shortage);
}
