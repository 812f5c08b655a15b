#include "viewer-cli/model/room.h"

#include "base/number.h"

#include <string.h>

/* A choice: a tenth of the GPU is too little room to run another kernel in. */
#define NEARLY_A_WAVE 0.9
/* What an H100 or H200 sets an SM to for a kernel without shared memory, in tests/recordings. */
#define SMALL_CONFIG_BYTES (INT64_C(32) * KIB)
/* These were chosen on the tuning sizes of bench/accuracy.py. A typical kernel keeps an SM busy
 * with few warps, and with fewer still if each has many registers to hold its work in flight. */
#define SATURATING_WARPS 10.0
#define SATURATING_REGISTERS 24576.0

static double block_load_of(const struct footprint *footprint)
{
    const int32_t *taken = footprint->occupancy.taken;
    double of_an_sm = greater(taken[LIMITER_THREADS] / (WARP_THREADS * SATURATING_WARPS),
                              taken[LIMITER_REGISTERS] / SATURATING_REGISTERS);
    return footprint->wave_blocks ? lesser(1, of_an_sm) / footprint->sms : 0;
}

struct block_needs block_needs_of(const struct trace_op_config *op_config)
{
    return (struct block_needs){
        .threads = op_config->threads,
        .registers = op_config->registers,
        .shared_bytes = op_config->static_shared_bytes + op_config->dynamic_shared_bytes,
        .carveout_bytes = op_config->carveout_requested ? op_config->shared_config_bytes : 0,
    };
}

struct footprint footprint_of(const struct trace_device *device,
                              const struct trace_op_config *op_config)
{
    struct footprint footprint = {
        .occupancy = occupancy_compute(&device->arch, block_needs_of(op_config)),
        .blocks = max64(op_config->blocks, 1),
        .shared_config_bytes = (int32_t)op_config->shared_config_bytes,
        .sms = op_config->context_sms ? (int32_t)min64(op_config->context_sms, device->sms)
                                      : device->sms};
    footprint.wave_blocks = (int64_t)footprint.occupancy.blocks_per_sm * footprint.sms;
    /* A cluster must lie within one group of SMs, which leaves some of them out. */
    if (op_config->cluster_blocks && op_config->most_clusters)
        footprint.wave_blocks =
            min64(footprint.wave_blocks, op_config->cluster_blocks * op_config->most_clusters);
    footprint.occupancy.is_exact &= footprint.wave_blocks && !op_config->lacks_shared;
    footprint.is_cooperative = op_config->is_cooperative;
    footprint.block_load = block_load_of(&footprint);
    return footprint;
}

struct footprint footprint_without(struct footprint footprint, enum limiter limiter)
{
    struct occupancy *occupancy = &footprint.occupancy;
    occupancy->taken[limiter] = 0;
    occupancy->allowed[limiter] = INT32_MAX;
    for (enum limiter other = 0; other < LIMITER_COUNT; other++)
        if (occupancy->allowed[other] < occupancy->allowed[occupancy->limiter])
            occupancy->limiter = other;
    occupancy->blocks_per_sm = occupancy->allowed[occupancy->limiter];
    footprint.wave_blocks = (int64_t)occupancy->blocks_per_sm * footprint.sms;
    if (limiter == LIMITER_SHARED_MEMORY)
        footprint.shared_config_bytes = 0;
    footprint.block_load = block_load_of(&footprint);
    return footprint;
}

int32_t footprint_likely_config(const struct trace_device *device,
                                const struct footprint *footprint)
{
    int64_t taken = (int64_t)footprint->occupancy.blocks_per_sm *
                    footprint->occupancy.taken[LIMITER_SHARED_MEMORY];
    return (int32_t)min64(round_up(max64(taken, 1), SMALL_CONFIG_BYTES), device->arch.shared_bytes);
}

int64_t footprint_waves(const struct footprint *footprint)
{
    return footprint->wave_blocks && footprint->blocks > footprint->wave_blocks
               ? divide_up(footprint->blocks, footprint->wave_blocks)
               : 1;
}

bool footprint_fills_gpu(const struct footprint *footprint)
{
    return footprint->wave_blocks &&
           (double)footprint->blocks >= NEARLY_A_WAVE * (double)footprint->wave_blocks;
}

int64_t footprint_first_wave(const struct footprint *footprint)
{
    return footprint->wave_blocks ? min64(footprint->blocks, footprint->wave_blocks)
                                  : footprint->blocks;
}

int64_t footprint_last_wave(const struct footprint *footprint)
{
    return footprint->blocks - (footprint_waves(footprint) - 1) * footprint->wave_blocks;
}

enum {
    MOST_SMS = 1024,
    WORD_BITS = 64,
    FEWEST_HALVED_THREADS = 4 * WARP_THREADS,
};

/* What the residents take of the SMs, as the changes from each SM to the next. */
struct loads {
    uint64_t has_change[MOST_SMS / WORD_BITS + 1];
    struct change {
        int64_t taken[LIMITER_COUNT];
        int64_t config_bytes; /* set by an SM's oldest resident; 0 for no restriction, -1 for no
                                 change */
    } changes[MOST_SMS + 1];
};

static struct change *change_at(struct loads *loads, int64_t sm)
{
    uint64_t bit = UINT64_C(1) << sm % WORD_BITS;
    if (!(loads->has_change[sm / WORD_BITS] & bit))
        loads->changes[sm] = (struct change){.config_bytes = -1};
    loads->has_change[sm / WORD_BITS] |= bit;
    return &loads->changes[sm];
}

static int64_t next_change(const struct loads *loads, int64_t sm, int64_t sms)
{
    for (sm++; sm < sms; sm = round_up(sm + 1, WORD_BITS)) {
        uint64_t later = loads->has_change[sm / WORD_BITS] >> sm % WORD_BITS;
        if (later)
            return sm + __builtin_ctzll(later);
    }
    return sms;
}

static void add_blocks(struct loads *loads, int64_t sm, const struct footprint *footprint,
                       int64_t blocks)
{
    struct change *change = change_at(loads, sm);
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        change->taken[limiter] += blocks * footprint->occupancy.taken[limiter];
}

/* Each resident has its even share on every SM, and its remainder on the SMs that follow those of
 * the resident before it. */
static void deal(struct loads *loads, int64_t sms, const struct resident *residents, size_t count)
{
    memset(loads->has_change, 0, sizeof loads->has_change);
    change_at(loads, 0)->config_bytes = 0;
    int64_t first = 0;
    bool has_empty_sms = true;
    for (const struct resident *resident = residents; resident < residents + count; resident++) {
        const struct footprint *footprint = resident->footprint;
        int64_t laps = resident->blocks < sms ? 0 : resident->blocks / sms;
        int64_t end = first + resident->blocks - laps * sms;
        laps += end >= sms;
        end -= end >= sms ? sms : 0;
        if (footprint->wave_blocks && resident->blocks) {
            add_blocks(loads, 0, footprint, laps);
            add_blocks(loads, first, footprint, 1);
            add_blocks(loads, end, footprint, -1);
            if (has_empty_sms)
                change_at(loads, first)->config_bytes = footprint->shared_config_bytes;
            if (has_empty_sms && !laps)
                change_at(loads, end)->config_bytes = 0;
        }
        has_empty_sms &= !laps;
        first = end;
    }
}

static int64_t fits_in(int64_t free, int32_t need)
{
    return need ? max64(free, 0) / need : INT32_MAX;
}

static bool each_block_gets_an_sm(int64_t sms, int64_t blocks, const struct resident *residents,
                                  size_t count)
{
    for (size_t i = 0; i < count && blocks <= sms; i++)
        blocks += residents[i].blocks;
    return blocks <= sms;
}

bool room_can_be_made(const struct trace_device *device, const struct footprint *newcomer,
                      const struct footprint *blocker, unsigned lacking)
{
    /* Smaller blocks take fewer registers too. */
    unsigned by_threads = 1U << LIMITER_THREADS | 1U << LIMITER_REGISTERS;
    if (!lacking || (lacking & ~by_threads && lacking != 1U << LIMITER_SHARED_MEMORY) ||
        !blocker->wave_blocks || footprint_waves(blocker) > 1 ||
        (lacking & 1U << LIMITER_THREADS &&
         (blocker == newcomer || !footprint_fills_gpu(blocker) ||
          blocker->occupancy.taken[LIMITER_THREADS] < FEWEST_HALVED_THREADS)))
        return false;
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++) {
        int64_t held = divide_up(blocker->blocks, blocker->sms) * blocker->occupancy.taken[limiter];
        if (lacking & 1U << limiter && held / 2 + newcomer->occupancy.taken[limiter] >
                                           limiter_capacity(&device->arch, limiter))
            return false;
    }
    return true;
}

/* `sms_lacking` counts, by limiter, the SMs on which it leaves no room. */
static void name_limiter(struct room *room, const int64_t *sms_lacking)
{
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        if (sms_lacking[limiter] > sms_lacking[room->limiter])
            room->limiter = limiter;
    for (enum limiter limiter = room->limiter; limiter < LIMITER_COUNT; limiter++)
        if (limiter == room->limiter ||
            (sms_lacking[limiter] && sms_lacking[limiter] == sms_lacking[room->limiter]))
            room->lacking |= 1U << limiter;
    /* A compiler flag changes a kernel's registers; its shared memory is part of its design. */
    if (room->limiter == LIMITER_REGISTERS && room->lacking & 1U << LIMITER_SHARED_MEMORY)
        room->limiter = LIMITER_SHARED_MEMORY;
}

struct room room_for(const struct trace_device *device, const struct footprint *newcomer,
                     const struct resident *residents, size_t count)
{
    int64_t wanted = footprint_first_wave(newcomer);
    if (!count || !newcomer->wave_blocks || device->sms <= 0 || device->sms > MOST_SMS ||
        each_block_gets_an_sm(device->sms, wanted, residents, count))
        return (struct room){.blocks = wanted, .blocks_reconfigured = wanted};

    /* The SMs that make up no whole cluster look free, and are of no use to one. */
    int64_t unusable = max64(0, (int64_t)newcomer->occupancy.blocks_per_sm * newcomer->sms -
                                    newcomer->wave_blocks);
    struct room room = {0};
    int64_t sms_lacking[LIMITER_COUNT] = {0};
    const int32_t *needs = newcomer->occupancy.taken;
    struct loads loads;
    deal(&loads, device->sms, residents, count);
    struct change load = {0};
    for (int64_t sm = 0, next; sm < device->sms && room.blocks < wanted + unusable; sm = next) {
        const struct change *change = &loads.changes[sm];
        load.config_bytes = change->config_bytes < 0 ? load.config_bytes : change->config_bytes;
        next = next_change(&loads, sm, device->sms);
        int64_t alike = next - sm;
        int64_t fit = newcomer->occupancy.blocks_per_sm;
        for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++) {
            load.taken[limiter] += change->taken[limiter];
            int64_t free = limiter_capacity(&device->arch, limiter) - load.taken[limiter];
            int64_t allowed = fits_in(free, needs[limiter]);
            sms_lacking[limiter] += allowed ? 0 : alike;
            fit = min64(fit, allowed);
        }
        room.blocks_reconfigured += fit * alike;
        if (load.config_bytes)
            fit = min64(fit, fits_in(load.config_bytes - load.taken[LIMITER_SHARED_MEMORY],
                                     needs[LIMITER_SHARED_MEMORY]));
        room.blocks += fit * alike;
    }
    name_limiter(&room, sms_lacking);
    int64_t least = newcomer->is_cooperative ? wanted : 0;
    room.blocks -= unusable;
    room.blocks_reconfigured -= unusable;
    room.blocks = room.blocks < least ? 0 : min64(room.blocks, wanted);
    room.blocks_reconfigured =
        room.blocks_reconfigured < least ? 0 : min64(room.blocks_reconfigured, wanted);
    return room;
}
