#include "viewer-cli/import/kineto_operators.h"

#include "base/number.h"
#include "viewer-cli/import/operator_rules.h"

#include <string.h>

enum {
    DEEPEST_SEARCH = 64,
    MOST_LEVELS_INSIDE =
        4, /* from a product's operator down to the one that launches its kernels */
};

static uint32_t lists_of(struct kineto_operators *operators, const struct chrome_object *event)
{
    char text[(TEXT_INPUT_VALUES - TEXT_INPUT_SIZES + 1) * (LONGEST_INPUTS + 1) + 1];
    char *end = text;
    for (enum chrome_text list = TEXT_INPUT_SIZES; list <= TEXT_INPUT_VALUES; list++)
        end = stpcpy(stpcpy(end, event->texts[list]), "\n");
    return intern_text(&operators->lists, text, NULL);
}

/* Those without a rule are kept too, since their kernels are not their callers'. */
void kineto_operators_add(struct kineto_operators *operators, const struct chrome_object *event)
{
    if (!*event->texts[TEXT_SHAPES])
        return;
    bool is_new;
    uint32_t name = intern_text(&operators->names, event->texts[TEXT_NAME], &is_new);
    if (is_new)
        array_push(&operators->rules, operator_rule_of(event->texts[TEXT_NAME]));
    struct kineto_operator added = {.start_ns = event->numbers[NUMBER_START],
                                    .end_ns = chrome_end_ns(event),
                                    .rule = operators->rules.items[name],
                                    .thread = chrome_id(event, NUMBER_THREAD),
                                    .parent = (uint32_t)operators->all.count};
    if (added.rule)
        added.lists = lists_of(operators, event);
    array_push(&operators->all, added);
}

static int compare_operators(const void *left, const void *right)
{
    const struct kineto_operator *a = left;
    const struct kineto_operator *b = right;
    if (a->thread != b->thread)
        return compare64(a->thread, b->thread);
    if (a->start_ns != b->start_ns)
        return compare64(a->start_ns, b->start_ns);
    return a->end_ns != b->end_ns ? compare64(b->end_ns, a->end_ns)
                                  : compare64(a->parent, b->parent);
}

/* Returns the innermost, from that one outwards, in which that thread is at that time; or NONE. */
static uint32_t around(const struct kineto_operator *all, uint32_t index, uint32_t thread,
                       int64_t at_ns)
{
    for (int depth = 0; index != NONE && all[index].thread == thread && depth < DEEPEST_SEARCH;
         depth++) {
        if (at_ns < all[index].end_ns)
            return index;
        index = all[index].parent;
    }
    return NONE;
}

void kineto_operators_nest(struct kineto_operators *operators)
{
    array_sort(&operators->all, compare_operators);
    struct kineto_operator *all = operators->all.items;
    for (uint32_t index = 0; index < operators->all.count; index++)
        all[index].parent =
            around(all, index ? index - 1 : NONE, all[index].thread, all[index].start_ns);
}

/* Older files round their times to microseconds, so a call is placed by its middle. */
uint32_t kineto_operators_owner(const struct kineto_operators *operators,
                                const struct foreign_call *call)
{
    const struct kineto_operator *all = operators->all.items;
    int64_t at_ns = call->start_ns + (call->end_ns - call->start_ns) / 2;
    size_t past = FIRST_NOT(i, operators->all.count,
                            all[i].thread != call->thread ? all[i].thread < call->thread
                                                          : all[i].start_ns <= at_ns);
    uint32_t index = around(all, past ? (uint32_t)past - 1 : NONE, call->thread, at_ns);
    for (int level = 0; index != NONE && level <= MOST_LEVELS_INSIDE; level++) {
        if (all[index].rule)
            return !level || all[index].rule->kind != WORK_STREAMING ? index : NONE;
        index = all[index].parent;
    }
    return NONE;
}

void kineto_operators_free(struct kineto_operators *operators)
{
    array_free(&operators->all);
    intern_free(&operators->names);
    intern_free(&operators->lists);
    array_free(&operators->rules);
}
