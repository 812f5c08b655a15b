#include "viewer-cli/import/foreign_faults.h"

#include "base/number.h"

#include <string.h>

/* Choices. No run of these tools lasts a week. In the public traces, rounding and dependent
 * launches let a stream's operations overlap by a few microseconds. */
#define LONGEST_RUN_NS (SECOND_NS * 3600 * 24 * 7)
#define LONGEST_OVERLAP_NS (50 * MICROSECOND_NS)

enum {
    SAMPLED_STARTS = 501,
    SURELY_COVERED = 16, /* a choice */
};

/* The start of a typical row, where 0 does not count. */
static int64_t middle_of(const struct foreign *foreign)
{
    ARRAY(int64_t) starts = {0};
    for (size_t i = 0; i < foreign->ops.count; i += foreign->ops.count / SAMPLED_STARTS + 1)
        if (foreign->ops.items[i].as.transfer.op.start_ns)
            array_push(&starts, foreign->ops.items[i].as.transfer.op.start_ns);
    for (size_t i = 0; i < foreign->calls.count; i += foreign->calls.count / SAMPLED_STARTS + 1)
        if (foreign->calls.items[i].start_ns)
            array_push(&starts, foreign->calls.items[i].start_ns);
    array_sort(&starts, compare_int64s);
    int64_t middle_ns = starts.count ? starts.items[starts.count / 2] : 0;
    array_free(&starts);
    return clamp64(middle_ns, 0, INT64_MAX - LONGEST_RUN_NS);
}

static bool is_stray(int64_t start_ns, int64_t end_ns, int64_t middle_ns)
{
    return end_ns < start_ns || start_ns < middle_ns - LONGEST_RUN_NS ||
           end_ns > middle_ns + LONGEST_RUN_NS;
}

/* CUPTI gives 0 for a time that it does not have, but a file may also count from its first row. */
static bool lacks_times(const struct foreign_op *op, const struct map *later_calls)
{
    const struct record_op *row = &op->as.transfer.op;
    return !row->start_ns &&
           (!row->end_ns || map_get(later_calls, pair_key(op->pid, row->correlation)) == 1);
}

/* Of the operations at time 0: 1 for those whose call came later. */
static struct map find_later_calls(const struct foreign *foreign)
{
    struct map found = {0};
    array_each (op, &foreign->ops)
        if (!op->as.transfer.op.start_ns && op->as.transfer.op.correlation)
            map_put(&found, pair_key(op->pid, op->as.transfer.op.correlation), 0);
    array_each (call, &foreign->calls)
        if (call->start_ns > 0 && map_get(&found, pair_key(call->pid, call->correlation)) != NONE)
            map_put(&found, pair_key(call->pid, call->correlation), 1);
    return found;
}

static bool is_stray_record(const struct record *record, int64_t middle_ns)
{
    if (record->type == RECORD_RANGE)
        return is_stray(record->as.range.start_ns, record->as.range.end_ns, middle_ns);
    return record->type == RECORD_OVERHEAD &&
           is_stray(record->as.overhead.start_ns, record->as.overhead.end_ns, middle_ns);
}

#define DROP_WHERE(array, row, condition, dropped) \
    do {                                           \
        size_t kept = 0;                           \
        array_each (row, array)                    \
            if (!(condition))                      \
                (array)->items[kept++] = *(row);   \
        (dropped) += (array)->count - kept;        \
        (array)->count = kept;                     \
    } while (0)

void foreign_drop_strays(struct foreign *foreign, struct writer *writer)
{
    if (!foreign->ops.count && !foreign->calls.count)
        return;
    int64_t middle_ns = middle_of(foreign);
    uint64_t count = 0;
    struct map later_calls = find_later_calls(foreign);
    DROP_WHERE(&foreign->ops, op,
               lacks_times(op, &later_calls) ||
                   is_stray(op->as.transfer.op.start_ns, op->as.transfer.op.end_ns, middle_ns),
               count);
    map_free(&later_calls);
    DROP_WHERE(&foreign->calls, call, is_stray(call->start_ns, call->end_ns, middle_ns), count);
    DROP_WHERE(&foreign->records, other, is_stray_record(&other->record, middle_ns), count);
    DROP_WHERE(&foreign->stacks.scopes, scope, is_stray(scope->start_ns, scope->end_ns, middle_ns),
               count);
    if (count)
        writer_note(writer, HEALTH_BAD_TIMES, count,
                    "rows at time 0, far from all the others, or of negative length are left out");
}

static uint32_t *id_in(struct foreign_op *op, bool of_stream)
{
    return of_stream ? &op->as.transfer.op.stream : &op->as.transfer.op.context;
}

/* Stream 7 of GPU 2 then becomes 207, if no id has more than two digits. */
static void part_ids(struct foreign *foreign, bool of_streams)
{
    struct map first_devices = {0};
    uint64_t step = 100;
    array_each (op, &foreign->ops) {
        uint64_t key = pair_key(op->pid, *id_in(op, of_streams));
        uint32_t device = op->as.transfer.op.device % NONE;
        if (device < map_get(&first_devices, key))
            map_put(&first_devices, key, device);
        while (step <= *id_in(op, of_streams))
            step *= 10;
    }
    array_each (op, &foreign->ops)
        if (map_get(&first_devices, pair_key(op->pid, *id_in(op, of_streams))) !=
            op->as.transfer.op.device % NONE)
            *id_in(op, of_streams) += (uint32_t)(step * op->as.transfer.op.device);
    map_free(&first_devices);
}

void foreign_part_devices(struct foreign *foreign)
{
    part_ids(foreign, true);
    part_ids(foreign, false);
}

void foreign_describe_unlisted(struct foreign *foreign)
{
    struct map listed = {0};
    struct foreign_record model = {0};
    bool are_alike = true;
    array_each (other, &foreign->records) {
        if (other->record.type != RECORD_DEVICE)
            continue;
        are_alike &= !other->pid && (!listed.count || other->text == model.text);
        model = *other;
        map_put(&listed, other->record.as.device.device, 0);
    }
    array_each (op, &foreign->ops) {
        model.record.as.device.device = op->as.transfer.op.device;
        if (!are_alike || !listed.count || map_get(&listed, op->as.transfer.op.device) != NONE)
            continue;
        map_put(&listed, op->as.transfer.op.device, 0);
        array_push(&foreign->records, model);
    }
    map_free(&listed);
}

/* By operation: the next in its stream, outside graphs; or NONE. */
static uint32_t *chain_streams(const struct foreign *foreign)
{
    struct map later = {0};
    uint32_t *next = indices_of_none(foreign->ops.count);
    for (uint32_t at = (uint32_t)foreign->ops.count; at-- > 0;) {
        const struct foreign_op *op = &foreign->ops.items[at];
        if (op->as.transfer.op.graph)
            continue;
        next[at] = map_get(&later, pair_key(op->pid, op->as.transfer.op.stream));
        map_put(&later, pair_key(op->pid, op->as.transfer.op.stream), at);
    }
    map_free(&later);
    return next;
}

/* A dependent launch lets a few short kernels run inside a long one, and an empty row can have any
 * time. So the end is wrong only if the stream plainly went on with its work. */
static bool is_overlong(const struct foreign *foreign, const uint32_t *next, uint32_t index)
{
    const struct foreign_op *ops = foreign->ops.items;
    const struct record_op *op = &ops[index].as.transfer.op;
    int covered = 0;
    int64_t covered_ns = 0;
    int64_t until_ns = op->start_ns;
    uint32_t at = next[index];
    for (int seen = 0; at != NONE && seen < 2 * SURELY_COVERED; at = next[at], seen++) {
        const struct record_op *later = &ops[at].as.transfer.op;
        if (op->end_ns - later->end_ns <= LONGEST_OVERLAP_NS)
            break;
        covered += later->end_ns > later->start_ns;
        covered_ns += later->end_ns - later->start_ns;
        until_ns = later->end_ns;
    }
    until_ns = at == NONE ? until_ns : op->end_ns;
    return covered >= SURELY_COVERED || (covered > 1 && covered_ns > LONGEST_OVERLAP_NS &&
                                         2 * covered_ns > until_ns - op->start_ns);
}

void foreign_cut_overlong(struct foreign *foreign, struct writer *writer)
{
    uint32_t *next = chain_streams(foreign);
    uint64_t count = 0;
    for (uint32_t at = 0; at < foreign->ops.count; at++) {
        if (!is_overlong(foreign, next, at))
            continue;
        foreign->ops.items[at].as.transfer.op.end_ns =
            foreign->ops.items[next[at]].as.transfer.op.start_ns;
        count++;
    }
    free(next);
    if (count)
        writer_note(writer, HEALTH_BAD_TIMES, count,
                    "a kernel or copy covers later ones in its stream, and is taken to end where "
                    "the next begins");
}
