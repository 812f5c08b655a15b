#include "viewer-cli/analysis/steps/step_branches.h"

enum {
    FEWEST_ROUNDS_TO_A_BRANCH = 6, /* a choice, for one that lies between the rounds */
};

struct tally {
    uint32_t rounds;
    uint32_t rare_within, rare_between; /* runs of rare visits */
    uint32_t reading;                   /* rounds that copy to the host */
    bool rare_leads;                    /* the program came to a rare stack before any round */
};

/* A part of a run cuts a round at each end. */
static bool has_count(const struct loop_pair *pair, uint32_t frame, uint32_t count)
{
    return llabs((int64_t)pair->counts[frame] - count) <= !pair->is_whole_run;
}

static bool reads_back(const struct trace *trace, const struct visit *visit)
{
    for (uint32_t op = visit->first_op; op <= visit->last_op; op++)
        if (trace_op_config_of(trace, op)->kind == OP_COPY &&
            trace_op_config_of(trace, op)->direction == COPY_TO_HOST)
            return true;
    return false;
}

/* Frames are stored as the program comes to them, so this is the first of such stacks. */
static uint32_t lowest_with(const struct loop_pair *pair, uint32_t count)
{
    uint32_t lowest = NONE;
    array_each (visit, pair->visits)
        if (visit->frame < lowest && has_count(pair, visit->frame, count))
            lowest = visit->frame;
    return lowest;
}

/* The usual stacks are numbered as the first whole round comes to them. A round begins wherever
 * their numbers turn back. */
static struct tally tally_rounds(const struct trace *trace, const struct loop_pair *pair)
{
    uint32_t opener =
        pair->is_whole_run ? pair->usual_marker : lowest_with(pair, pair->usual_count);
    uint32_t rare = pair->is_whole_run ? NONE : lowest_with(pair, pair->rare_count);
    struct tally tally = {.rare_leads = rare < opener};
    struct map numbers = {0};
    uint32_t last = NONE;
    bool follows_rare = false;
    bool has_read = false;
    array_each (visit, pair->visits) {
        if (!tally.rounds && !pair->is_whole_run && visit->frame != opener)
            continue;
        if (!has_count(pair, visit->frame, pair->usual_count)) {
            follows_rare |= has_count(pair, visit->frame, pair->rare_count);
            tally.rare_leads |= follows_rare && !tally.rounds;
            continue;
        }
        uint32_t number = map_number(&numbers, visit->frame);
        bool begins = number <= last;
        tally.rounds += begins;
        tally.rare_between += follows_rare && begins;
        tally.rare_within += follows_rare && !begins;
        has_read &= !begins;
        if (!has_read && reads_back(trace, visit)) {
            has_read = true;
            tally.reading++;
        }
        follows_rare = false;
        last = number;
    }
    map_free(&numbers);
    return tally;
}

static bool has_rounds_at_both_ends(const struct loop_pair *pair)
{
    uint32_t first = NONE;
    uint32_t last = NONE;
    array_each (visit, pair->visits) {
        if (visit->frame != pair->rare_marker && visit->frame != pair->usual_marker)
            continue;
        first = first == NONE ? visit->frame : first;
        last = visit->frame;
    }
    return pair->is_whole_run && first == pair->usual_marker && last == pair->usual_marker;
}

bool step_branches_explain(const struct trace *trace, const struct loop_pair *pair)
{
    struct tally tally = tally_rounds(trace, pair);
    /* Two loops with one count, as over layers forwards and backwards, make twice the rounds. */
    bool is_one_loop = tally.rounds <= pair->usual_count + 2;
    bool has_lines = trace->frames.items[pair->rare_marker].line;
    if (is_one_loop && has_lines && tally.rare_within && !tally.rare_between)
        return true;
    if (!pair->share_function || pair->usual_count < FEWEST_ROUNDS_TO_A_BRANCH * pair->rare_count ||
        2 * tally.rare_between > pair->usual_count)
        return false;
    /* A model's layers read nothing back. */
    return has_rounds_at_both_ends(pair) ||
           (is_one_loop && has_lines && !tally.rare_leads && 4 * tally.reading >= 3 * tally.rounds);
}
