#include "viewer-cli/model/diagnosis.h"

#include <math.h>

/* All these are choices. Beyond the first share of a scheduler's cycles, waits for results are
 * mostly hidden. */
#define BUSY_ISSUE 0.6
#define FEW_WARPS 0.25    /* of those that an SM holds */
#define MANY_ATOMICS 0.2  /* of the accesses to global memory */
#define MANY_DOUBLES 0.25 /* of the instructions, as are the next four */
#define MANY_SHARED 0.33
#define MANY_BARRIERS 0.04
#define MANY_LOADS 0.1
#define SOME_LOADS 0.005
#define LITTLE_SHARED 0.25
#define CONFLICT_CYCLES 100.0 /* an access without conflicts takes about 30 */
#define ALSO_FITS 0.5         /* of the first reason's share */
/* Of the memory's bandwidth. The buffers and the samples each give only an estimate, and under this
 * share either one overrules the other. */
#define FAR_FROM_MEMORY 0.4
#define FROM_CACHES 1.3 /* the samples have given up to 1.2 times the true bytes */

bool launch_has_few_warps(const struct trace *trace, const struct trace_op_config *op_config,
                          const struct footprint *footprint)
{
    double most_threads =
        (double)trace->devices.items[op_config->device].arch.max_threads * footprint->sms;
    return footprint->wave_blocks &&
           (2 * footprint->blocks < footprint->wave_blocks || op_config->threads <= WARP_THREADS) &&
           (double)footprint_first_wave(footprint) * (double)op_config->threads <=
               FEW_WARPS * most_threads;
}

/* Bulk copies are not among the loads, so only a kernel that has plain ones shows its bytes. */
static bool shows_bytes(const struct stall_mix *mix)
{
    return !isnan(mix->requested) && mix->issued[INSTRUCTION_LOAD] >= SOME_LOADS;
}

/* A kernel need not use all of its buffers, but the samples show whether it asks for as much. */
static bool is_near_by_rates(const struct stall_mix *mix, const struct rates *rates)
{
    if (!rates->has_bound || !shows_bytes(mix))
        return rates_are_near_limit(rates);
    return rates_are_near_limit(rates)
               ? mix->requested >= FAR_FROM_MEMORY
               : rates_of_peak(rates) >= NEAR_FOR_MEMORY && mix->requested >= NEAR_FOR_MEMORY;
}

/* A buffer that is updated moves twice. */
static bool rereads(const struct stall_mix *mix, const struct rates *rates)
{
    return mix->requested > FROM_CACHES ||
           (mix->requested >= NEAR_FOR_MEMORY &&
            2 * FROM_CACHES * rates_of_peak(rates) < mix->requested);
}

/* Atomics and local memory fill the queues that loads go through, and so slow those too. */
static enum stall_reason reason_for_global(const struct stall_mix *mix, const struct rates *rates,
                                           bool lacks_warps)
{
    const double *issued = mix->issued;
    double global =
        issued[INSTRUCTION_LOAD] + issued[INSTRUCTION_STORE] + issued[INSTRUCTION_ATOMIC];
    if (is_near_by_rates(mix, rates) && rates_limit(rates) == LIMIT_MEMORY)
        return STALL_BANDWIDTH;
    if (isnan(mix->requested))
        return STALL_MEMORY;
    if (rereads(mix, rates))
        return STALL_REREADS;
    if (mix->requested >= NEAR_FOR_MEMORY && !(rates_of_peak(rates) < FAR_FROM_MEMORY))
        return STALL_BANDWIDTH;
    if (issued[INSTRUCTION_ATOMIC] > MANY_ATOMICS * global)
        return STALL_ATOMICS;
    if (issued[INSTRUCTION_LOCAL] > global)
        return STALL_LOCAL_MEMORY;
    return lacks_warps ? STALL_BLOCKS : STALL_SCATTERED;
}

static enum stall_reason reason_for_issue(const struct stall_mix *mix, const struct arch *arch)
{
    /* A scheduler of these has 16 lanes for floats, and the others 32. */
    double most_floats = arch->major < 8 || (arch->major == 8 && !arch->minor) ? 0.5 : 1;
    if (!mix->has_code)
        return STALL_OTHER;
    if (mix->issued[INSTRUCTION_DOUBLE] >= MANY_DOUBLES)
        return STALL_DOUBLES;
    if (mix->issue_rate * mix->issued[INSTRUCTION_FLOAT] >= NEAR_FOR_PRODUCTS * most_floats)
        return STALL_ARITHMETIC;
    /* Each of these brings the arithmetic for its address, or for its loop, along. */
    if (mix->issued[INSTRUCTION_LOAD] >= MANY_LOADS && mix->requested > 2 * MOST_OF_PEAK)
        return STALL_REREADS;
    if (mix->issued[INSTRUCTION_SHARED] >= MANY_SHARED)
        return STALL_SHARED_TRAFFIC;
    return mix->issued[INSTRUCTION_BARRIER] >= MANY_BARRIERS ? STALL_BARRIER : STALL_INSTRUCTIONS;
}

static void find_unit_reasons(struct diagnosis *diagnosis, const struct arch *arch,
                              const struct rates *rates, bool lacks_warps)
{
    const struct stall_mix *mix = &diagnosis->mix;
    enum stall_reason *of = diagnosis->of_unit;
    of[UNIT_GLOBAL] = reason_for_global(mix, rates, lacks_warps);
    of[UNIT_ATOMIC] = STALL_ATOMICS;
    of[UNIT_LOCAL] = STALL_LOCAL_MEMORY;
    of[UNIT_SHARED] = mix->shared_rate < LITTLE_SHARED && mix->shared_wait_cycles > CONFLICT_CYCLES
                          ? STALL_BANK_CONFLICTS
                          : STALL_SHARED_TRAFFIC;
    of[UNIT_BARRIER] = STALL_BARRIER;
    of[UNIT_TENSOR] = STALL_TENSOR;
    of[UNIT_DOUBLE] = STALL_DOUBLES;
    of[UNIT_ISSUE] = reason_for_issue(mix, arch);
    of[UNIT_RESULT] = mix->issue_rate >= BUSY_ISSUE || of[UNIT_ISSUE] != STALL_INSTRUCTIONS
                          ? of[UNIT_ISSUE]
                          : STALL_DEPENDENT;
}

static bool share_bound(enum stall_reason a, enum stall_reason b)
{
    const char *first = reason_info(a)->bound;
    const char *second = reason_info(b)->bound;
    return a == b || (first && second && strcmp(first, second) == 0);
}

static enum stall_reason largest_reason(const struct diagnosis *diagnosis,
                                        enum stall_reason besides)
{
    enum stall_reason largest = STALL_OTHER;
    for (enum stall_reason reason = 0; reason < STALL_REASON_COUNT; reason++)
        if (!share_bound(reason, besides) && diagnosis->shares[reason] > diagnosis->shares[largest])
            largest = reason;
    return largest;
}

/* A tuned kernel keeps some warps waiting on purpose, so its rates say more than its stalls. */
static enum stall_reason reason_for_limit(const struct rates *rates)
{
    if (rates_limit(rates) == LIMIT_MEMORY)
        return STALL_BANDWIDTH;
    enum number_type type = rates_type(rates);
    return type == NUMBER_FP32 || type == NUMBER_FP64 ? STALL_ARITHMETIC : STALL_TENSOR;
}

static void choose_reasons(struct diagnosis *diagnosis, const struct footprint *footprint,
                           bool lacks_warps)
{
    enum stall_reason first = largest_reason(diagnosis, STALL_OTHER);
    enum stall_reason second = largest_reason(diagnosis, first);
    if (!reason_info(second)->bound ||
        diagnosis->shares[second] < ALSO_FITS * diagnosis->shares[first])
        second = STALL_OTHER;
    if (first != STALL_BLOCKS && 2 * footprint->blocks < footprint->sms) {
        second = reason_info(first)->bound ? first : STALL_OTHER;
        first = STALL_BLOCKS;
    } else if (first == STALL_DEPENDENT && lacks_warps) {
        second = STALL_BLOCKS;
    } else if (!second && first == STALL_BARRIER && diagnosis->mix.issue_rate >= BUSY_ISSUE) {
        second = STALL_INSTRUCTIONS;
    }
    diagnosis->reason = first;
    diagnosis->second_reason = second;
}

struct diagnosis diagnosis_of(const struct trace *trace, const struct trace_op_config *op_config,
                              const struct footprint *footprint, const struct rates *rates)
{
    struct diagnosis diagnosis = {0};
    diagnosis.is_known = stall_mix_of(&diagnosis.mix, trace, op_config, footprint);
    if (!diagnosis.is_known)
        return diagnosis;
    bool lacks_warps = launch_has_few_warps(trace, op_config, footprint);
    find_unit_reasons(&diagnosis, &trace->devices.items[op_config->device].arch, rates,
                      lacks_warps);
    for (enum stall_unit unit = 0; unit < UNIT_COUNT; unit++)
        diagnosis.shares[diagnosis.of_unit[unit]] += diagnosis.mix.time[unit];
    if (is_near_by_rates(&diagnosis.mix, rates) && rates_limit(rates))
        diagnosis.reason = reason_for_limit(rates);
    else
        choose_reasons(&diagnosis, footprint, lacks_warps);
    return diagnosis;
}

const char *diagnosis_bound(const struct diagnosis *diagnosis)
{
    return reason_info(diagnosis->reason)->bound;
}

bool diagnosis_is_at_limit(const struct diagnosis *diagnosis)
{
    return reason_info(diagnosis->reason)->is_limit;
}

double diagnosis_issuing_share(const struct diagnosis *diagnosis)
{
    const struct stall_mix *mix = &diagnosis->mix;
    enum stall_reason reason = diagnosis->reason;
    if (reason == STALL_BLOCKS) /* more SMs may then share them */
        return 0;
    bool cuts_instructions =
        reason != STALL_BANK_CONFLICTS && reason != STALL_SCATTERED && reason != STALL_DEPENDENT;
    return mix->issue_rate * (cuts_instructions ? mix->issued[INSTRUCTION_FLOAT] : 1);
}

double diagnosis_moving_share(const struct diagnosis *diagnosis)
{
    return diagnosis->mix.requested < 1 ? diagnosis->mix.requested : 1;
}

struct line_tally {
    uint32_t source_line;
    double shares[STALL_REASON_COUNT];
    double own_share; /* of the instructions that the kernel's reason is about */
};

static bool is_about(enum stall_reason reason, enum instruction_kind kind)
{
    if (reason == STALL_ATOMICS)
        return kind == INSTRUCTION_ATOMIC || kind == INSTRUCTION_SHARED_ATOMIC;
    if (reason == STALL_BARRIER)
        return kind == INSTRUCTION_BARRIER;
    return (reason == STALL_BANK_CONFLICTS || reason == STALL_SHARED_TRAFFIC) &&
           kind == INSTRUCTION_SHARED;
}

typedef ARRAY(struct line_tally) line_tally_list;

static line_tally_list tally_lines(const struct diagnosis *diagnosis, struct stall_rows rows)
{
    line_tally_list lines = {0};
    struct map numbers = {0};
    array_each (stall, &rows) {
        uint32_t number = map_number(&numbers, stall->source_line);
        if (number == lines.count || !lines.items)
            array_push(&lines, (struct line_tally){.source_line = stall->source_line});
        double share = stall_share(&diagnosis->mix, stall);
        lines.items[number].shares[diagnosis->of_unit[stall_unit_of(&diagnosis->mix, stall)]] +=
            share;
        if (is_about(diagnosis->reason, stall->instruction))
            lines.items[number].own_share += share;
    }
    map_free(&numbers);
    return lines;
}

static int compare_shares(const void *left, const void *right)
{
    const struct stalled_line *a = left;
    const struct stalled_line *b = right;
    int order = (b->share > a->share) - (b->share < a->share);
    return order ? order : compare64(a->source_line, b->source_line);
}

stalled_line_list diagnosis_lines(const struct diagnosis *diagnosis, const struct trace *trace,
                                  const struct trace_op_config *op_config)
{
    line_tally_list tallies = tally_lines(diagnosis, stall_rows_of(trace, op_config));
    stalled_line_list lines = {0};
    array_each (tally, &tallies) {
        struct stalled_line line = {.source_line = tally->source_line};
        for (enum stall_reason reason = 0; reason < STALL_REASON_COUNT; reason++) {
            line.share += tally->shares[reason];
            line.reason = tally->shares[reason] > tally->shares[line.reason] ? reason : line.reason;
        }
        if (line.reason == STALL_BARRIER && diagnosis->reason == STALL_BARRIER &&
            diagnosis->of_unit[UNIT_ISSUE] == STALL_BARRIER && tally->own_share <= 0)
            line.reason = STALL_INSTRUCTIONS;
        array_push(&lines, line);
    }
    array_free(&tallies);
    array_sort(&lines, compare_shares);
    return lines;
}

/* Where atomics, say, slow the loads, the line to mend is that of the atomics. */
uint32_t diagnosis_guilty_line(const struct diagnosis *diagnosis, const struct trace *trace,
                               const struct trace_op_config *op_config)
{
    line_tally_list lines = tally_lines(diagnosis, stall_rows_of(trace, op_config));
    uint32_t guilty = NONE;
    double most = 0;
    bool has_own = false;
    array_each (line, &lines)
        has_own |= line->own_share > 0;
    array_each (line, &lines) {
        double share = has_own ? line->own_share : line->shares[diagnosis->reason];
        guilty = share > most ? line->source_line : guilty;
        most = greater(most, share);
    }
    array_free(&lines);
    return guilty;
}
