#include "viewer-cli/import/kineto_work.h"

#include "base/kernel_kinds.h"
#include "base/kernel_traits.h"
#include "base/number.h"
#include "viewer-cli/import/operator_rules.h"

#include <string.h>

enum {
    MOST_RIVALS = 8, /* more are a library trying its algorithms, or a loop over images or groups */
    MOST_ELEMENTS_OF_THREAD = 64,
};

/* What a name shows of a kernel's part in an operator. */
enum role {
    ROLE_UNKNOWN,
    ROLE_ARITHMETIC,
    ROLE_STREAMING,
    ROLE_ASSISTING,
};

struct launch {
    uint32_t owner;
    uint32_t op; /* NONE if the profiler lost its kernel */
};

struct assigner {
    struct foreign *foreign;
    const struct kineto_operators *operators;
    struct map roles;                    /* by name */
    struct intern questions;             /* each a rule, its inputs and a kernel's name */
    ARRAY(struct operator_work) answers; /* by question */
    struct map numbers;                  /* question and pass -> that of its RECORD_WORK */
};

static const char *name_of(const struct assigner *assigner, const struct record_kernel *kernel)
{
    return intern_get(&assigner->foreign->texts, kernel->name);
}

static enum role role_named(const char *name)
{
    unsigned traits = kernel_traits_of(name);
    enum kernel_kind kind = kernel_kind_of(name);
    if (traits & TRAIT_SAVES_ARITHMETIC)
        return ROLE_UNKNOWN;
    if (traits & TRAIT_ASSISTS)
        return ROLE_ASSISTING;
    if (kind_multiplies(kind))
        return ROLE_ARITHMETIC;
    return kind == KIND_ELEMENTWISE || kind == KIND_REDUCTION || kind == KIND_LAYOUT
               ? ROLE_STREAMING
               : ROLE_UNKNOWN;
}

static enum role role_of(struct assigner *assigner, const struct record_kernel *kernel)
{
    if (map_get(&assigner->roles, kernel->name) == NONE)
        map_put(&assigner->roles, kernel->name, role_named(name_of(assigner, kernel)));
    return map_get(&assigner->roles, kernel->name);
}

/* Returns an index in `answers`. */
static uint32_t ask(struct assigner *assigner, const struct kineto_operator *owner,
                    const struct record_kernel *kernel)
{
    uint64_t key[] = {(uintptr_t)owner->rule, pair_key(owner->lists, kernel->name)};
    bool is_new;
    uint32_t question = intern_bytes(&assigner->questions, key, sizeof key, &is_new);
    if (is_new) {
        struct operator_work work;
        if (!operator_measure(owner->rule, intern_get(&assigner->operators->lists, owner->lists),
                              name_of(assigner, kernel), &work))
            work = (struct operator_work){0};
        array_push(&assigner->answers, work);
    }
    return question;
}

/* `pass` is a set of those that this kernel may be doing. */
static void give(struct assigner *assigner, struct record_kernel *kernel, uint32_t question,
                 unsigned pass)
{
    static const char *const words[] = {[PASS_DATA] = "dgrad",
                                        [PASS_WEIGHTS] = "wgrad",
                                        [PASS_DATA | PASS_WEIGHTS] = "dgrad or wgrad"};
    size_t known = assigner->numbers.count;
    kernel->work = map_number(&assigner->numbers, pair_key(question, pass)) + 1;
    if (kernel->work <= known)
        return;
    struct operator_work work = assigner->answers.items[question];
    work.sizes.work = kernel->work;
    if (pass)
        detail_add(&work, "%s", words[pass]);
    foreign_add(assigner->foreign, 0,
                (struct record){.type = RECORD_WORK, .as.work = work.sizes, .text = work.detail});
}

/* Whether the launch has about as many threads as an elementwise kernel would. A few files pair
 * operators with the wrong inputs. */
static bool could_stream(const struct record_kernel *kernel, const char *name, uint64_t elements)
{
    uint64_t threads = (uint64_t)kernel->grid[0] * kernel->block[0];
    return !threads || !strstr(name, "elementwise_kernel") ||
           (threads - kernel->block[0] < elements && elements / MOST_ELEMENTS_OF_THREAD <= threads);
}

/* Returns none if its name does not tell. */
static unsigned pass_named(const char *name)
{
    if (strcasestr(name, "wgrad") || strstr(name, "_wrw") || strstr(name, "grad_weight") ||
        strstr(name, "bwd_weight"))
        return PASS_WEIGHTS;
    return strcasestr(name, "dgrad") || strstr(name, "igemm_bwd") || strstr(name, "bwd_data")
               ? PASS_DATA
               : 0;
}

/* A kernel has a pass to itself if there is one kernel for each, or if all the others are known to
 * be doing the other pass. */
static void share_passes(struct assigner *assigner, const struct kineto_operator *owner,
                         struct record_kernel **kernels, size_t count, unsigned passes)
{
    size_t named[PASS_WEIGHTS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        named[pass_named(name_of(assigner, kernels[i]))]++;
    unsigned shown = (named[PASS_DATA] ? PASS_DATA : 0) | (named[PASS_WEIGHTS] ? PASS_WEIGHTS : 0);
    bool has_one_each = count == (size_t)__builtin_popcount(passes);
    if (shown & ~passes || (named[0] && !has_one_each))
        return;
    for (size_t i = 0; i < count; i++) {
        unsigned pass = pass_named(name_of(assigner, kernels[i]));
        if (!pass || named[pass] == 1)
            give(assigner, kernels[i], ask(assigner, owner, kernels[i]),
                 pass ? pass : passes & ~shown);
    }
}

/* Lists those of an operator's kernels that could be doing its work. Returns 0 if one leaves that
 * in doubt. */
static size_t find_rivals(struct assigner *assigner, const struct operator_rule *rule,
                          const struct launch *launches, size_t count,
                          struct record_kernel **rivals)
{
    bool streams = rule->kind == WORK_STREAMING;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (launches[i].op == NONE)
            return 0;
        struct foreign_op *op = &assigner->foreign->ops.items[launches[i].op];
        if (op->type != RECORD_KERNEL ||
            (rule->kernel && !strstr(name_of(assigner, &op->as.kernel), rule->kernel)))
            continue;
        enum role role = role_of(assigner, &op->as.kernel);
        if (!streams && (role == ROLE_STREAMING || role == ROLE_ASSISTING))
            continue;
        if (role != (streams ? ROLE_STREAMING : ROLE_ARITHMETIC) || op->as.kernel.op.graph ||
            found == MOST_RIVALS)
            return 0;
        rivals[found++] = &op->as.kernel;
    }
    return found;
}

static void settle(struct assigner *assigner, const struct launch *launches, size_t count)
{
    const struct kineto_operator *owner = &assigner->operators->all.items[launches->owner];
    struct record_kernel *rivals[MOST_RIVALS];
    size_t found = find_rivals(assigner, owner->rule, launches, count, rivals);
    if (!found)
        return;
    uint32_t question = ask(assigner, owner, rivals[0]);
    const struct operator_work *work = &assigner->answers.items[question];
    if (work->passes)
        share_passes(assigner, owner, rivals, found, work->passes);
    else if (work->sizes.kind && found == 1 &&
             could_stream(rivals[0], name_of(assigner, rivals[0]), work->sizes.m))
        give(assigner, rivals[0], question, 0);
}

static int compare_launches(const void *left, const void *right)
{
    const struct launch *a = left;
    const struct launch *b = right;
    return a->owner != b->owner ? compare64(a->owner, b->owner) : compare64(a->op, b->op);
}

typedef ARRAY(struct launch) launch_list;

/* In order of their operators. */
static launch_list list_launches(const struct foreign *foreign,
                                 const struct kineto_operators *operators)
{
    launch_list launches = {0};
    struct map owners = {0}; /* by correlation */
    struct map answered = {0};
    array_each (op, &foreign->ops)
        map_put(&answered, op->as.transfer.op.correlation, 0);
    array_each (call, &foreign->calls) {
        bool is_answered = map_get(&answered, call->correlation) != NONE;
        if (!call->correlation ||
            (!is_answered && !strstr(intern_get(&foreign->texts, call->name), "LaunchKernel")))
            continue;
        uint32_t owner = kineto_operators_owner(operators, call);
        if (owner != NONE && is_answered)
            map_put(&owners, call->correlation, owner);
        else if (owner != NONE)
            array_push(&launches, (struct launch){.owner = owner, .op = NONE});
    }
    for (uint32_t op = 0; op < foreign->ops.count; op++) {
        uint32_t owner = map_get(&owners, foreign->ops.items[op].as.transfer.op.correlation);
        if (owner != NONE)
            array_push(&launches, (struct launch){.owner = owner, .op = op});
    }
    map_free(&owners);
    map_free(&answered);
    array_sort(&launches, compare_launches);
    return launches;
}

void kineto_work_assign(struct foreign *foreign, struct kineto_operators *operators)
{
    if (!operators->lists.entries.count)
        return;
    kineto_operators_nest(operators);
    struct assigner assigner = {.foreign = foreign, .operators = operators};
    launch_list launches = list_launches(foreign, operators);
    for (size_t first = 0, past = 0; first < launches.count; first = past) {
        while (past < launches.count && launches.items[past].owner == launches.items[first].owner)
            past++;
        settle(&assigner, &launches.items[first], past - first);
    }
    array_free(&launches);
    map_free(&assigner.roles);
    intern_free(&assigner.questions);
    array_free(&assigner.answers);
    map_free(&assigner.numbers);
}
