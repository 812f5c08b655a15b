#include "viewer-cli/analysis/views/kernel_match.h"

#include <inttypes.h>

enum clue {
    CLUE_LINE,
    CLUE_FUNCTION,
    CLUE_LAUNCHES,
    CLUE_COUNT,
};

struct loose_kernel {
    const struct kernel_summary *kernel;
    bool is_after, is_matched;
};
typedef ARRAY(struct loose_kernel) loose_list;

static void add_loose(loose_list *loose, const struct run_summary *own,
                      const struct run_summary *other, bool is_after)
{
    array_each (kernel, &own->kernels)
        if (!run_summary_kernel(other, kernel->name))
            array_push(loose, (struct loose_kernel){.kernel = kernel, .is_after = is_after});
}

static int compare_times(const void *left, const void *right)
{
    const struct kernel_summary *a = ((const struct loose_kernel *)left)->kernel;
    const struct kernel_summary *b = ((const struct loose_kernel *)right)->kernel;
    return a->total_ns != b->total_ns ? compare64(b->total_ns, a->total_ns)
                                      : strcmp(a->name, b->name);
}

/* Returns NONE if the kernel lacks the clue. One launch each is too common to be one. */
static uint32_t key_of(struct intern *keys, const struct kernel_summary *kernel, enum clue clue)
{
    if (!kernel->function || (clue == CLUE_LINE && !kernel->line) ||
        (clue == CLUE_LAUNCHES && kernel->count < 2))
        return NONE;
    char *key = clue == CLUE_LAUNCHES
                    ? text_format("%d %" PRId64, kernel->kind, kernel->count)
                    : text_format("%d %s", kernel->kind,
                                  clue == CLUE_LINE ? kernel->line : kernel->function);
    uint32_t number = intern_bytes(keys, key, strlen(key), NULL);
    free(key);
    return number;
}

static void add_to_match(struct kernel_match *match, struct loose_kernel *loose)
{
    struct kernel_group *group = loose->is_after ? &match->after : &match->before;
    array_push(&group->kernels, loose->kernel);
    group->count += loose->kernel->count;
    group->total_ns += loose->kernel->total_ns;
    loose->is_matched = true;
}

static void match_by(kernel_match_list *matches, loose_list *loose, enum clue clue)
{
    struct intern keys = {0};
    uint32_t *key_of_kernel = indices_of_none(loose->count);
    uint32_t *match_of_key = indices_of_none(loose->count);
    int64_t(*sides)[2] = memory_zeroed(loose->count, sizeof *sides); /* by key: its kernels */
    for (size_t at = 0; at < loose->count; at++) {
        const struct loose_kernel *each = &loose->items[at];
        key_of_kernel[at] = each->is_matched ? NONE : key_of(&keys, each->kernel, clue);
        if (key_of_kernel[at] != NONE)
            sides[key_of_kernel[at]][each->is_after]++;
    }
    for (size_t at = 0; at < loose->count; at++) {
        uint32_t key = key_of_kernel[at];
        int64_t pairs = key == NONE ? 0 : sides[key][0] * sides[key][1];
        if (!pairs || (clue == CLUE_LAUNCHES && pairs > 1))
            continue;
        if (match_of_key[key] == NONE) {
            match_of_key[key] = (uint32_t)matches->count;
            array_push(matches, (struct kernel_match){0});
        }
        add_to_match(&matches->items[match_of_key[key]], &loose->items[at]);
    }
    free(sides);
    free(match_of_key);
    free(key_of_kernel);
    intern_free(&keys);
}

kernel_match_list kernel_matches_find(const struct run_summary *before,
                                      const struct run_summary *after)
{
    loose_list loose = {0};
    add_loose(&loose, before, after, false);
    add_loose(&loose, after, before, true);
    array_sort(&loose, compare_times);
    kernel_match_list matches = {0};
    for (enum clue clue = 0; clue < CLUE_COUNT; clue++)
        match_by(&matches, &loose, clue);
    array_each (each, &loose) {
        if (each->is_matched)
            continue;
        array_push(&matches, (struct kernel_match){0});
        add_to_match(array_last(&matches), each);
    }
    array_free(&loose);
    return matches;
}

void kernel_matches_free(kernel_match_list *matches)
{
    array_each (match, matches) {
        array_free(&match->before.kernels);
        array_free(&match->after.kernels);
    }
    array_free(matches);
}
