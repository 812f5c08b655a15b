#include "viewer-cli/analysis/memory/levels.h"

/* The agent asks for its figures every 50 ms, and the driver may keep it waiting. */
#define RESERVE_LAG_NS (200 * MILLISECOND_NS)

/* What is allocated in one place, and since when. */
struct gauge {
    struct level *level;
    int64_t since_ns, bytes;
    struct held held, held_at_fullest;
    struct allocation last;
    int64_t last_ns;
};

struct follower {
    struct levels *levels;
    const struct ledger *ledger;
    struct gauge *gauges; /* by location, by device, and by device again for the program alone */
    size_t count;
    int64_t open_ranges;
    struct map reserve_numbers;     /* by process and device */
    ARRAY(struct reserve) reserves; /* the latest of each */
};

static bool is_in_range(const struct follower *follower)
{
    return !follower->levels->range || follower->open_ranges > 0;
}

static size_t column_of(const struct levels *levels, int64_t at_ns)
{
    double share = (double)(at_ns - levels->from_ns) / (double)(levels->to_ns - levels->from_ns);
    return (size_t)clamp64((int64_t)(share * FINE_COLUMNS), 0, FINE_COLUMNS - 1);
}

static void add_to_column(struct chart_column *column, int64_t bytes)
{
    column->least_bytes = column->is_seen ? min64(column->least_bytes, bytes) : bytes;
    column->most_bytes = max64(column->most_bytes, bytes);
    column->is_seen = true;
}

static void add_to_stretches(const struct gauge *gauge, int64_t from_ns, int64_t to_ns)
{
    for (size_t i = 0; i < STRETCH_COUNT; i++) {
        struct stretch *stretch = &gauge->level->stretches[i];
        if (max64(from_ns, stretch->from_ns) >= min64(to_ns, stretch->to_ns))
            continue;
        if (stretch->floor_bytes < 0 || gauge->bytes < stretch->floor_bytes) {
            stretch->floor_bytes = gauge->bytes;
            stretch->floor_ns = max64(from_ns, stretch->from_ns);
        }
        stretch->top_bytes = max64(stretch->top_bytes, gauge->bytes);
    }
}

/* Accounts for the time in which the gauge has stood still. */
static void advance(const struct follower *follower, struct gauge *gauge, int64_t at_ns)
{
    const struct levels *levels = follower->levels;
    struct level *level = gauge->level;
    int64_t from_ns = max64(gauge->since_ns, levels->from_ns);
    int64_t to_ns = min64(at_ns, levels->to_ns);
    gauge->since_ns = at_ns;
    if (from_ns >= to_ns)
        return;
    add_to_stretches(gauge, from_ns, to_ns);
    if (!is_in_range(follower))
        return;
    for (size_t at = column_of(levels, from_ns); at <= column_of(levels, to_ns - 1); at++)
        add_to_column(&level->columns[at], gauge->bytes);
    if (gauge->bytes > level->peak_bytes) {
        level->peak_bytes = gauge->bytes;
        level->peak_ns = from_ns;
        level->pool_bytes = gauge->held.pool_bytes;
        level->last = gauge->last;
        level->last.bytes = gauge->last_ns == from_ns ? gauge->last.bytes : 0;
    }
}

static void move(const struct follower *follower, struct gauge *gauge, int64_t at_ns,
                 const struct allocation *allocation)
{
    advance(follower, gauge, at_ns);
    gauge->bytes += allocation->bytes;
    gauge->held.pool_bytes += allocation->kind == BUFFER_POOL ? allocation->bytes : 0;
    gauge->held.has_used_pools |= allocation->kind == BUFFER_POOL;
    gauge->held.owned_bytes[ledger_owner(follower->ledger, allocation->place)] += allocation->bytes;
    if (allocation->bytes > 0) {
        gauge->last = *allocation;
        gauge->last_ns = at_ns;
    }
}

static void change(void *context, int64_t at_ns, const struct allocation *allocation)
{
    struct follower *follower = context;
    uint32_t device;
    enum location location = ledger_locate(follower->ledger, allocation, &device);
    if (location == LOCATION_PRIMING && device != NONE) {
        struct level *level = &follower->levels->devices[device];
        level->primed_bytes = max64(level->primed_bytes, allocation->bytes);
    }
    if (location != LOCATION_GPU) {
        move(follower, &follower->gauges[location], at_ns, allocation);
        return;
    }
    struct gauge *gauge = &follower->gauges[LOCATION_COUNT + device];
    move(follower, gauge, at_ns, allocation);
    if (ledger_owner(follower->ledger, allocation->place) == OWNER_PROGRAM)
        move(follower, gauge + follower->ledger->trace->devices.count, at_ns, allocation);
    if (allocation->was_found)
        follower->levels->found_bytes += max64(allocation->bytes, 0);
}

static void offer_snapshot(struct gauge *gauge, const struct snapshot *snapshot,
                           const struct held *held)
{
    if (!snapshot_is_fuller(snapshot, &gauge->level->fullest))
        return;
    gauge->level->fullest = *snapshot;
    gauge->held_at_fullest = *held;
}

static void explain_fullest_anew(struct gauge *gauge, int64_t at_ns)
{
    const struct memory_reading *reading = &gauge->level->fullest.reading;
    struct held held = gauge->held_at_fullest;
    memcpy(held.reserve_bytes, gauge->held.reserve_bytes, sizeof held.reserve_bytes);
    held.knows_pools = gauge->held.knows_pools;
    struct snapshot anew;
    if (reading->total_bytes && at_ns - reading->at_ns <= RESERVE_LAG_NS &&
        snapshot_take(&anew, reading, &held))
        offer_snapshot(gauge, &anew, &held);
}

static void take_reserve(void *context, const struct reserve *reserve)
{
    struct follower *follower = context;
    struct gauge *gauge = &follower->gauges[LOCATION_COUNT + reserve->device];
    uint32_t number =
        map_number(&follower->reserve_numbers, pair_key(reserve->process, reserve->device));
    if (number == follower->reserves.count)
        array_push(&follower->reserves, (struct reserve){0});
    struct reserve *latest = &follower->reserves.items[number];
    for (enum reserve_kind kind = 0; kind < RESERVE_KIND_COUNT; kind++)
        gauge->held.reserve_bytes[kind] += reserve->bytes[kind] - latest->bytes[kind];
    gauge->held.knows_pools |= reserve->bytes[RESERVE_POOLS] || reserve->bytes[RESERVE_GRAPHS];
    *latest = *reserve;
    explain_fullest_anew(gauge, reserve->at_ns);
}

static void take_reading(void *context, const struct memory_reading *reading)
{
    const struct follower *follower = context;
    struct gauge *gauge = &follower->gauges[LOCATION_COUNT + reading->device];
    struct level *level = gauge->level;
    if (reading->at_ns < follower->levels->from_ns || reading->at_ns >= follower->levels->to_ns)
        return;
    level->latest = *reading;
    struct snapshot now;
    if (!is_in_range(follower) || !snapshot_take(&now, reading, &gauge->held))
        return;
    int64_t extra_bytes = reading->used_bytes - gauge->bytes - now.reserve_bytes[RESERVE_POOLS];
    if (gauge->bytes && (level->least_extra_bytes < 0 || extra_bytes < level->least_extra_bytes))
        level->least_extra_bytes = extra_bytes;
    offer_snapshot(gauge, &now, &gauge->held);
}

static void advance_all(struct follower *follower, int64_t at_ns)
{
    for (size_t i = 0; i < follower->count; i++)
        advance(follower, &follower->gauges[i], at_ns);
}

static void cross_range(void *context, int64_t at_ns, uint32_t process, bool enters)
{
    struct follower *follower = context;
    if (follower->ledger->process != NONE && process != follower->ledger->process)
        return;
    advance_all(follower, at_ns);
    follower->open_ranges += enters ? 1 : -1;
}

static void add_gauges(struct follower *follower, struct level *levels, size_t count)
{
    for (struct level *level = levels; level < levels + count; level++) {
        level->least_extra_bytes = -1;
        for (size_t stretch = 0; stretch < STRETCH_COUNT; stretch++)
            level->stretches[stretch].floor_bytes = -1;
        follower->gauges[follower->count++] = (struct gauge){.level = level, .since_ns = INT64_MIN};
    }
}

void levels_follow(struct levels *levels, struct ledger *ledger)
{
    size_t devices = ledger->trace->devices.count;
    struct follower follower = {.levels = levels, .ledger = ledger};
    follower.gauges = memory_zeroed(LOCATION_COUNT + 2 * devices, sizeof *follower.gauges);
    add_gauges(&follower, levels->elsewhere, LOCATION_COUNT);
    add_gauges(&follower, levels->devices, devices);
    add_gauges(&follower, levels->programs, devices);
    reader_sweep_memory(&ledger->reader, levels->range,
                        (struct memory_visitor){.change = change,
                                                .read = take_reading,
                                                .reserve = take_reserve,
                                                .cross_range = cross_range,
                                                .context = &follower});
    advance_all(&follower, levels->to_ns);
    free(follower.gauges);
    map_free(&follower.reserve_numbers);
    array_free(&follower.reserves);
}

void level_chart(const struct level *level, int64_t chart[CHART_COLUMNS])
{
    size_t in_each = FINE_COLUMNS / CHART_COLUMNS;
    for (size_t at = 0; at < FINE_COLUMNS; at++)
        chart[at / in_each] =
            max64(at % in_each ? chart[at / in_each] : 0, level->columns[at].most_bytes);
}
