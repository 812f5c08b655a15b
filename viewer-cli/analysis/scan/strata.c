#include "viewer-cli/analysis/scan/strata.h"

#include <math.h>
#include <string.h>

/* A choice: well under the share of the span from which a cause is listed. */
#define CLOSE_ENOUGH 0.002

enum {
    FEWEST_PIECES = 3
};

/* Stints that are alike. */
struct stratum {
    ARRAY(uint32_t) members; /* in order */
    uint32_t chosen;
    double sums[TRAIT_COUNT];
    double errors[TRAIT_COUNT]; /* of the chosen one, weighed */
};

struct chooser {
    const stint_list *stints;
    double scales[TRAIT_COUNT]; /* what an error is a share of */
    ARRAY(struct stratum) strata;
};

static double weight_of(const struct stratum *stratum, const struct stint *stint)
{
    return greater(1, stratum->sums[TRAIT_SPAN] / greater(stint->traits[TRAIT_SPAN], 1));
}

/* By how much the stint would overstate a trait of the stratum. */
static double excess_of(const struct chooser *chooser, const struct stratum *stratum,
                        const struct stint *stint, size_t trait)
{
    return (weight_of(stratum, stint) * stint->traits[trait] - stratum->sums[trait]) /
           chooser->scales[trait];
}

static void add_stratum(struct chooser *chooser, struct stratum stratum)
{
    const struct stint *stints = chooser->stints->items;
    if (!stratum.members.count)
        return;
    array_each (member, &stratum.members)
        for (size_t trait = 0; trait < TRAIT_COUNT; trait++)
            stratum.sums[trait] += stints[*member].traits[trait];
    double least = INFINITY;
    array_each (member, &stratum.members) {
        double error = 0;
        for (size_t trait = 0; trait < TRAIT_COUNT; trait++)
            error += fabs(excess_of(chooser, &stratum, &stints[*member], trait));
        stratum.chosen = error < least ? *member : stratum.chosen;
        least = lesser(least, error);
    }
    for (size_t trait = 0; trait < TRAIT_COUNT; trait++)
        stratum.errors[trait] = fabs(excess_of(chooser, &stratum, &stints[stratum.chosen], trait));
    array_push(&chooser->strata, stratum);
}

/* `leaves` is by member. */
static void split(struct chooser *chooser, struct stratum *stratum, const bool *leaves)
{
    struct stratum parts[2] = {0};
    for (size_t i = 0; i < stratum->members.count; i++)
        array_push(&parts[leaves[i]].members, stratum->members.items[i]);
    array_free(&stratum->members);
    *stratum = chooser->strata.items[--chooser->strata.count];
    add_stratum(chooser, parts[0]);
    add_stratum(chooser, parts[1]);
}

/* Into those that have more of the trait than is usual and the others, or else into halves. */
static void split_by_trait(struct chooser *chooser, struct stratum *stratum, size_t trait)
{
    size_t count = stratum->members.count;
    bool *leaves = memory_zeroed(count, sizeof *leaves);
    for (size_t i = 0; i < count; i++)
        leaves[i] = excess_of(chooser, stratum, &chooser->stints->items[stratum->members.items[i]],
                              trait) > 0;
    if (!memchr(leaves, !leaves[0], count))
        memset(leaves, !leaves[0], count / 2);
    split(chooser, stratum, leaves);
    free(leaves);
}

/* Returns the trait that is furthest off, and in `error` by how much. */
static size_t worst_trait(const struct chooser *chooser, double *error)
{
    size_t worst = TRAIT_BUSY;
    *error = 0;
    for (size_t trait = 0; trait < TRAIT_COUNT; trait++) {
        double sum = 0;
        array_each (stratum, &chooser->strata)
            sum += stratum->errors[trait];
        worst = sum > *error ? trait : worst;
        *error = greater(*error, sum);
    }
    return worst;
}

/* Returns false if each stint is a stratum already. */
static bool refine(struct chooser *chooser, size_t trait)
{
    struct stratum *worst = NULL;
    array_each (stratum, &chooser->strata)
        if (stratum->members.count > 1 && (!worst || stratum->errors[trait] > worst->errors[trait]))
            worst = stratum;
    if (worst)
        split_by_trait(chooser, worst, trait);
    return worst;
}

/* Takes a stint that has a device which no chosen one has out of its stratum. Returns whether there
 * was one. */
static bool add_missing_device(struct chooser *chooser)
{
    const struct stint *stints = chooser->stints->items;
    uint64_t devices = 0;
    array_each (stratum, &chooser->strata)
        devices |= stints[stratum->chosen].devices;
    array_each (stratum, &chooser->strata) {
        for (size_t i = 0; i < stratum->members.count; i++) {
            if (!(stints[stratum->members.items[i]].devices & ~devices))
                continue;
            bool *leaves = memory_zeroed(stratum->members.count, sizeof *leaves);
            leaves[i] = true;
            split(chooser, stratum, leaves);
            free(leaves);
            return true;
        }
    }
    return false;
}

static int64_t end_of(const stint_list *stints, size_t index)
{
    return index + 1 < stints->count ? stints->items[index + 1].from_ns : INT64_MAX;
}

static void start(struct chooser *chooser, int64_t steady_from_ns, int64_t steady_to_ns)
{
    const stint_list *stints = chooser->stints;
    array_each (stint, stints)
        for (size_t trait = 0; trait < TRAIT_COUNT; trait++)
            chooser->scales[trait] += stint->traits[trait];
    for (size_t trait = TRAIT_COUNT; trait-- > 0;)
        chooser->scales[trait] =
            greater(chooser->scales[trait],
                    trait == TRAIT_OPS ? 1 : greater(chooser->scales[TRAIT_SPAN], 1));

    struct stratum phases[5] = {0};
    for (uint32_t i = 0; i < stints->count; i++) {
        int64_t from_ns = stints->items[i].from_ns;
        int64_t to_ns = end_of(stints, i);
        size_t phase = (size_t)(to_ns > steady_from_ns) + (from_ns > steady_from_ns) +
                       (to_ns > steady_to_ns) + (from_ns > steady_to_ns);
        if (stints->items[i].devices)
            array_push(&phases[phase].members, i);
    }
    for (size_t phase = 0; phase < COUNT_OF(phases); phase++)
        add_stratum(chooser, phases[phase]);
}

static int compare_pieces(const void *left, const void *right)
{
    return compare64(((const struct piece *)left)->from_ns, ((const struct piece *)right)->from_ns);
}

struct strata strata_choose(const stint_list *stints, int64_t steady_from_ns, int64_t steady_to_ns,
                            size_t most)
{
    struct chooser chooser = {stints};
    struct strata strata = {0};
    start(&chooser, steady_from_ns, steady_to_ns);
    for (bool has_split = true; has_split;) {
        size_t trait = worst_trait(&chooser, &strata.mismatch);
        bool wants_more =
            chooser.strata.count < (strata.mismatch > CLOSE_ENOUGH ? most : FEWEST_PIECES);
        has_split = (wants_more && refine(&chooser, trait)) || add_missing_device(&chooser);
    }
    array_each (stratum, &chooser.strata) {
        const struct stint *stint = &stints->items[stratum->chosen];
        array_push(&strata.pieces, (struct piece){stint->from_ns, end_of(stints, stratum->chosen),
                                                  weight_of(stratum, stint)});
        array_free(&stratum->members);
    }
    array_free(&chooser.strata);
    array_sort(&strata.pieces, compare_pieces);
    return strata;
}
