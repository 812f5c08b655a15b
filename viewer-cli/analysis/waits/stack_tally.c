#include "viewer-cli/analysis/waits/stack_tally.h"

/* A choice: what has this share of the time stands for all of it. */
#define NEARLY_ALL 0.9

void stack_tally_add(struct stack_tally *tally, struct stack_time time)
{
    uint32_t index = map_number(&tally->known, pair_key(time.owner, time.frame));
    time.ns = max64(time.ns, 1);
    if (index == tally->times.count)
        array_push(&tally->times, time);
    else
        tally->times.items[index].ns += time.ns;
}

uint32_t stacks_cover(const struct trace *trace, const struct stack_time *times, size_t count,
                      double share)
{
    int64_t total_ns = 0;
    for (size_t i = 0; i < count; i++)
        total_ns += times[i].ns;
    struct map numbers = {0};
    ARRAY(int64_t) under_ns = {0};
    uint32_t cover = NONE;
    for (size_t i = 0; i < count; i++)
        for (uint32_t at = times[i].frame; at != NONE; at = trace->frames.items[at].parent) {
            uint32_t number = map_number(&numbers, at);
            while (number >= under_ns.count)
                array_push(&under_ns, 0);
            under_ns.items[number] += times[i].ns;
            /* All such frames lie on one stack, where the innermost has the highest index. */
            if ((double)under_ns.items[number] > share * (double)total_ns &&
                (cover == NONE || at > cover))
                cover = at;
        }
    map_free(&numbers);
    array_free(&under_ns);
    return cover;
}

struct candidate {
    uint32_t frame;
    int64_t ns;
};

/* Among frames that read alike, wherever they are in the tree. */
struct vote {
    struct intern names;
    ARRAY(struct candidate) candidates;
    struct candidate leader;
};

static void vote_for(struct vote *vote, const struct trace *trace, struct candidate candidate,
                     bool by_line)
{
    if (candidate.frame == NONE)
        return;
    const struct trace_frame *frame = &trace->frames.items[candidate.frame];
    const uintptr_t name[] = {(uintptr_t)frame->function, (uintptr_t)frame->file,
                              (uintptr_t)frame->module, by_line ? (uintptr_t)frame->line : 0};
    uint32_t number = intern_bytes(&vote->names, name, sizeof name, NULL);
    while (number >= vote->candidates.count)
        array_push(&vote->candidates, (struct candidate){.frame = candidate.frame});
    struct candidate *known = &vote->candidates.items[number];
    known->ns += candidate.ns;
    vote->leader = known->ns > vote->leader.ns ? *known : vote->leader;
}

/* Frees the vote. */
static uint32_t winner_of(struct vote *vote, int64_t above_ns)
{
    intern_free(&vote->names);
    array_free(&vote->candidates);
    return vote->leader.ns > above_ns ? vote->leader.frame : NONE;
}

static struct origin origin_of_most(const struct model *model, const struct stack_time *times,
                                    size_t count)
{
    const struct trace *trace = model->trace;
    struct vote library = {0};
    struct vote via = {0};
    struct vote work = {0};
    struct vote caller = {0};
    struct candidate planning = {.frame = NONE};
    int64_t total_ns = 0;
    for (const struct stack_time *time = times; time < times + count; time++) {
        struct origin each = origin_of(model, time->frame, time->key);
        vote_for(&library, trace, (struct candidate){.frame = each.library, .ns = time->ns}, true);
        vote_for(&via, trace, (struct candidate){.frame = each.via, .ns = time->ns}, false);
        vote_for(&work, trace, (struct candidate){.frame = each.work, .ns = time->ns}, false);
        vote_for(&caller, trace, (struct candidate){.frame = each.caller, .ns = time->ns}, true);
        if (each.planning != NONE)
            planning = (struct candidate){.frame = each.planning, .ns = planning.ns + time->ns};
        total_ns += time->ns;
    }
    return (struct origin){.library = winner_of(&library, total_ns / 2),
                           .via = winner_of(&via, total_ns / 2),
                           .work = winner_of(&work, total_ns / 2),
                           .planning = planning.ns > total_ns / 2 ? planning.frame : NONE,
                           .caller = winner_of(&caller, 0),
                           .common = stacks_cover(trace, times, count, NEARLY_ALL),
                           .has_other_callers =
                               (double)caller.leader.ns < NEARLY_ALL * (double)total_ns};
}

/* The longest first, so that a vote's frame is that of its longest stack. */
static int compare_times(const void *left, const void *right)
{
    const struct stack_time *a = left;
    const struct stack_time *b = right;
    int order = compare64(a->owner, b->owner);
    order = order ? order : compare64(b->ns, a->ns);
    return order ? order : compare64(a->frame, b->frame);
}

struct origin *stack_tally_finish(struct stack_tally *tally, const struct model *model,
                                  size_t owners)
{
    struct origin *origins = memory_zeroed(owners, sizeof *origins);
    array_sort(&tally->times, compare_times);
    size_t end = 0;
    for (uint32_t owner = 0; owner < owners; owner++) {
        size_t first = end;
        while (end < tally->times.count && tally->times.items[end].owner == owner)
            end++;
        origins[owner] = first == end
                             ? NO_ORIGIN
                             : origin_of_most(model, tally->times.items + first, end - first);
    }
    array_free(&tally->times);
    map_free(&tally->known);
    return origins;
}
