#include "viewer-cli/job/stragglers.h"

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/model/median.h"

#include <string.h>

/* Choices. */
#define NEARLY_AS_LATE 0.25 /* as the worst rank */
#define MOST_OF_ONE 0.5     /* of all the waiting, that one late rank causes, */
#define MOST_OF_SOME 0.75   /* or several together */
#define CHANGING_OF_NOTE 0.03
#define SAME_WORK 0.02
#define SLOWER 1.03

static bool is_always_late(const struct account *account)
{
    for (size_t slice = 0; slice < SLICES; slice++)
        if (4 * SLICES * account->in_slices_ns[slice] < account->kept_waiting_ns)
            return false;
    return true;
}

static bool is_same_use(const struct time_use *a, const struct time_use *b)
{
    return a->cause == b->cause && strcmp(a->name, b->name) == 0;
}

/* What the quickest group's usual peer spent on the same, over as many collectives. */
static struct time_use usual_use(const struct peers *peers, const struct rank *rank,
                                 const struct time_use *own)
{
    struct time_use usual = {0};
    for (size_t row = 0; row < PEER_GROUPS && peers->of[row]->rank; row++) {
        struct median times = {0};
        struct median blocks = {0};
        for (size_t i = 0; i < PEERS_IN_GROUP && peers->of[row][i].rank; i++) {
            const struct rank *peer = peers->of[row][i].rank;
            double scale = (double)(rank_kernel_count(rank) - rank->is.first_steady) /
                           greater(rank_kernel_count(peer) - peer->is.first_steady, 1);
            struct time_use same = {0};
            array_each (use, &peer->uses)
                if (is_same_use(use, own))
                    same = (struct time_use){.ns = same.ns + use->ns,
                                             .blocks = same.blocks + use->blocks};
            median_add(&times, (int64_t)(scale * (double)same.ns));
            median_add(&blocks, (int64_t)(scale * (double)same.blocks));
        }
        int64_t ns = median_of(&times, 0);
        if (!row || ns < usual.ns)
            usual = (struct time_use){.ns = ns, .blocks = median_of(&blocks, 0)};
    }
    return usual;
}

struct comparison {
    const struct time_use *top[2]; /* of work, and of idle time */
    int64_t top_ns[2], excess_ns[2];
    bool has_more_blocks; /* in the top use of work */
    int64_t work_ns, slower_ns, usual_slower_ns;
    int slower_kernels;
};

static void compare_use(struct comparison *all, const struct time_use *use, struct time_use usual)
{
    bool is_idle = use->cause != CAUSE_NONE;
    bool has_more_blocks = (double)use->blocks > (1 + SAME_WORK) * (double)usual.blocks;
    all->excess_ns[is_idle] += use->ns - usual.ns;
    if (use->ns - usual.ns > all->top_ns[is_idle]) {
        all->top[is_idle] = use;
        all->top_ns[is_idle] = use->ns - usual.ns;
        all->has_more_blocks = is_idle ? all->has_more_blocks : has_more_blocks;
    }
    all->work_ns += use->blocks ? use->ns : 0;
    if (use->blocks && !has_more_blocks && (double)use->ns > SLOWER * (double)usual.ns) {
        all->slower_kernels++;
        all->slower_ns += use->ns;
        all->usual_slower_ns += usual.ns;
    }
}

static void explain_rank(struct stragglers *found, const struct rank *rank,
                         const struct peers *peers, const struct account *account)
{
    if (2 * account->from_start_ns > account->kept_waiting_ns) {
        found->reason = REASON_BEHIND;
        return;
    }
    struct comparison all = {0};
    array_each (use, &rank->uses)
        if (use->cause || peers->of[0]->rank)
            compare_use(&all, use, usual_use(peers, rank, use));
    bool is_idle = all.excess_ns[true] > all.excess_ns[false];
    found->use = all.top[is_idle];
    found->excess_ns = all.top_ns[is_idle];
    found->slowdown = (double)all.slower_ns / greater((double)all.usual_slower_ns, 1);
    if (!found->use)
        found->reason = REASON_UNKNOWN;
    else if (is_idle)
        found->reason = REASON_IDLE;
    else if (all.has_more_blocks)
        found->reason = REASON_MORE_WORK;
    else
        found->reason = all.slower_kernels > 1 && 3 * all.slower_ns > 2 * all.work_ns
                            ? REASON_SLOW_GPU
                            : REASON_LONGER_WORK;
}

/* Ranks that take turns all have the same totals, so this goes by the idle time before each delay.
 */
static void explain_all(struct stragglers *found, const struct job *job,
                        const struct account *accounts)
{
    struct intern names = {0};
    ARRAY(double) totals_ns = {0};
    double idle_ns = 0;
    for (size_t index = 0; index < job->ranks.count; index++) {
        const struct rank *rank = job->ranks.items[index].own;
        array_each (use, &rank->uses) {
            char *name = text_format("%u%s", use->cause, use->name);
            bool is_new;
            uint32_t number = intern_text(&names, name, &is_new);
            free(name);
            if (is_new || !totals_ns.items)
                array_push(&totals_ns, 0);
            double ns = accounts[index].in_uses_ns[use - rank->uses.items];
            idle_ns += ns;
            totals_ns.items[number] += ns;
            if (totals_ns.items[number] > (double)found->excess_ns) {
                found->excess_ns = (int64_t)totals_ns.items[number];
                found->use = use;
            }
        }
    }
    found->reason = found->use && 2 * idle_ns > (double)found->kept_waiting_ns ? REASON_IDLE
                                                                               : REASON_LONGER_WORK;
    found->use = found->reason == REASON_IDLE ? found->use : NULL;
    intern_free(&names);
    array_free(&totals_ns);
}

static int compare_lateness(const void *left, const void *right, void *accounts)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = compare64((int64_t)((const struct account *)accounts)[b].kept_waiting_ns,
                          (int64_t)((const struct account *)accounts)[a].kept_waiting_ns);
    return order ? order : compare64(a, b);
}

struct stragglers stragglers_find(const struct job *job, const struct peers *peers,
                                  const struct account *accounts)
{
    struct stragglers found = {0};
    struct median spans = {0};
    double all_ns = 0;
    for (uint32_t rank = 0; rank < job->ranks.count; rank++) {
        if (!accounts[rank].compared)
            continue;
        all_ns += accounts[rank].kept_waiting_ns;
        median_add(&spans, rank_steady_ns(job->ranks.items[rank].own));
        array_push(&found.late, rank);
    }
    found.steady_ns = median_of(&spans, 0);
    if (!found.late.count)
        return found;
    qsort_r(found.late.items, found.late.count, sizeof(uint32_t), compare_lateness,
            (void *)accounts);
    const struct account *worst = &accounts[found.late.items[0]];
    size_t count = 0;
    size_t always = 0;
    double late_ns = 0;
    array_each (rank, &found.late) {
        if (accounts[*rank].kept_waiting_ns < NEARLY_AS_LATE * worst->kept_waiting_ns)
            break;
        count++;
        always += is_always_late(&accounts[*rank]);
        late_ns += accounts[*rank].kept_waiting_ns;
    }
    bool stand_out = count == 1 ? late_ns > MOST_OF_ONE * all_ns
                                : late_ns > MOST_OF_SOME * all_ns && 2 * always >= count &&
                                      2 * count <= found.late.count;
    found.late.count = stand_out && late_ns > OF_NOTE * (double)found.steady_ns ? count : 0;
    found.kept_waiting_ns = (int64_t)(found.late.count ? late_ns : all_ns);
    if (found.late.count) {
        uint32_t rank = found.late.items[0];
        found.pattern = always ? PATTERN_ALWAYS : PATTERN_AT_TIMES;
        explain_rank(&found, job->ranks.items[rank].own, &peers[rank], worst);
    } else if (all_ns > CHANGING_OF_NOTE * (double)found.steady_ns) {
        found.pattern = PATTERN_CHANGING;
        explain_all(&found, job, accounts);
    }
    return found;
}
