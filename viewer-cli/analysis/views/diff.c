#include "viewer-cli/analysis/views/diff.h"

#include <math.h>
#include <string.h>

/* Clocks and neighbours differ between runs by more than one run's spread shows. These are choices.
 */
#define NOISE_SHARE 0.05
#define NOISE_NS 500.0
#define STANDARD_ERRORS 3
/* A wider spread comes from work of several sizes, and must not hide a change. */
#define MOST_NOISE_SHARE 0.25

static enum change change_of(double before, double after, double noise)
{
    if (fabs(after - before) <= fmax(noise, NOISE_NS))
        return CHANGE_NONE;
    return after > before ? CHANGE_GREW : CHANGE_SHRANK;
}

static enum change change_of_time(double before_ns, double before_error_ns, double after_ns,
                                  double after_error_ns)
{
    double spread_ns = fmin(STANDARD_ERRORS * hypot(before_error_ns, after_error_ns),
                            MOST_NOISE_SHARE * fmax(before_ns, after_ns));
    return change_of(before_ns, after_ns, fmax(NOISE_SHARE * before_ns, spread_ns));
}

static enum change change_of_total(double before_ns, double after_ns)
{
    return change_of(before_ns, after_ns, NOISE_SHARE * before_ns);
}

static int64_t gain_of(const struct device_summary *device, enum cause cause, bool is_per_step)
{
    const struct cause_summary *found = &device->causes[cause];
    return is_per_step ? (int64_t)((double)found->gain_ns * (double)device->step_ns /
                                   (double)max64(found->span_ns, 1))
                       : found->gain_ns;
}

static void add_causes(struct device_change *device)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        bool was = device->before->causes[cause].is_of_note;
        bool is = device->after->causes[cause].is_of_note;
        struct cause_change row = {.cause = cause,
                                   .change = CHANGE_NONE,
                                   .before_ns = gain_of(device->before, cause, device->is_per_step),
                                   .after_ns = gain_of(device->after, cause, device->is_per_step)};
        /* A cause at the edge of being of note does not come and go with every run. */
        double share = was == is ? NOISE_SHARE : OF_NOTE / 2;
        row.change = change_of((double)row.before_ns, (double)row.after_ns,
                               share * (double)min64(device->before_ns, device->after_ns));
        if (was != is && row.change == (is ? CHANGE_GREW : CHANGE_SHRANK))
            row.change = is ? CHANGE_CAME : CHANGE_WENT;
        if (was || is)
            array_push(&device->causes, row);
    }
}

static bool are_close(int64_t a, int64_t b)
{
    return 10 * llabs(a - b) <= max64(a, b);
}

/* Steps that nothing names are of one kind if there are about as many, or if they have about as
 * many operations. A fix changes one or the other, but another loop differs in both. */
static bool steps_compare(const struct device_summary *before, const struct device_summary *after)
{
    if (!before->steps || !after->steps ||
        before->steps_are_requests != after->steps_are_requests ||
        strcmp(before->step_range, after->step_range) != 0)
        return false;
    return *before->step_range || before->steps_are_requests ||
           are_close(before->all_steps, after->all_steps) ||
           are_close(before->step_ops, after->step_ops);
}

static struct device_change compare_devices(const struct device_summary *before,
                                            const struct device_summary *after)
{
    struct device_change device = {
        .before = before, .after = after, .change = before ? CHANGE_WENT : CHANGE_CAME};
    device.total_change = device.change;
    if (!before || !after)
        return device;
    device.is_per_step = steps_compare(before, after);
    device.total_before_ns = before->whole.span_ns - before->whole.no_work_ns;
    device.total_after_ns = after->whole.span_ns - after->whole.no_work_ns;
    device.total_change =
        change_of_total((double)device.total_before_ns, (double)device.total_after_ns);
    device.busy_change =
        change_of_total((double)before->whole.busy_ns, (double)after->whole.busy_ns);
    device.before_ns = device.is_per_step ? before->step_ns : device.total_before_ns;
    device.after_ns = device.is_per_step ? after->step_ns : device.total_after_ns;
    device.change =
        change_of_time((double)device.before_ns, device.is_per_step * before->step_error_ns,
                       (double)device.after_ns, device.is_per_step * after->step_error_ns);
    add_causes(&device);
    return device;
}

/* Two runs on one GPU each are compared whichever GPU that was. */
static const struct device_summary *counterpart(const struct run_summary *own,
                                                const struct device_summary *device,
                                                const struct run_summary *other)
{
    array_each (candidate, &other->devices)
        if (candidate->id == device->id || (own->devices.count == 1 && other->devices.count == 1))
            return candidate;
    return NULL;
}

static double stake_of(const struct kernel_change *kernel)
{
    if (kernel->match)
        return (double)llabs(kernel->match->after.total_ns - kernel->match->before.total_ns);
    if (!kernel->before || !kernel->after)
        return (double)(kernel->before ? kernel->before : kernel->after)->total_ns;
    return fabs(kernel->after->mean_ns - kernel->before->mean_ns) * (double)kernel->after->count;
}

static int compare_stakes(const void *left, const void *right)
{
    const struct kernel_change *a = left;
    const struct kernel_change *b = right;
    int order = (stake_of(b) > stake_of(a)) - (stake_of(b) < stake_of(a));
    return order ? order
                 : strcmp((a->after ? a->after : a->before)->name,
                          (b->after ? b->after : b->before)->name);
}

static struct kernel_change compare_match(const struct diff *diff, const struct kernel_match *match)
{
    struct kernel_change change = {
        .before = match->before.kernels.count ? match->before.kernels.items[0] : NULL,
        .after = match->after.kernels.count ? match->after.kernels.items[0] : NULL,
        .time = match->before.kernels.count ? CHANGE_WENT : CHANGE_CAME};
    if (!change.before || !change.after)
        return change;
    const struct device_change *device = diff->is_per_step ? diff->devices.items : NULL;
    change.match = match;
    change.before_ns =
        (double)match->before.total_ns / (double)(device ? device->before->all_steps : 1);
    change.after_ns =
        (double)match->after.total_ns / (double)(device ? device->after->all_steps : 1);
    change.time = change_of_total(change.before_ns, change.after_ns);
    return change;
}

static void add_kernels(struct diff *diff, const struct run_summary *before,
                        const struct run_summary *after)
{
    diff->matches = kernel_matches_find(before, after);
    array_each (match, &diff->matches)
        array_push(&diff->kernels, compare_match(diff, match));
    array_each (kernel, &after->kernels) {
        const struct kernel_summary *old = run_summary_kernel(before, kernel->name);
        if (!old)
            continue;
        enum change time = change_of_time(old->mean_ns, old->mean_error_ns, kernel->mean_ns,
                                          kernel->mean_error_ns);
        if (time || old->needs.registers != kernel->needs.registers ||
            (old->occupancy > 0 && kernel->occupancy > 0 && old->occupancy != kernel->occupancy))
            array_push(&diff->kernels,
                       (struct kernel_change){.before = old, .after = kernel, .time = time});
        else
            diff->same_kernels++;
    }
    array_sort(&diff->kernels, compare_stakes);
}

void diff_analyse(struct diff *diff, const struct run_summary *before,
                  const struct run_summary *after)
{
    *diff = (struct diff){0};
    array_each (device, &before->devices)
        array_push(&diff->devices, compare_devices(device, counterpart(before, device, after)));
    array_each (device, &after->devices)
        if (!counterpart(after, device, before))
            array_push(&diff->devices, compare_devices(NULL, device));
    diff->is_per_step = diff->devices.count;
    array_each (device, &diff->devices)
        diff->is_per_step &= device->is_per_step;
    add_kernels(diff, before, after);
}

void diff_free(struct diff *diff)
{
    array_each (device, &diff->devices)
        array_free(&device->causes);
    array_free(&diff->devices);
    array_free(&diff->kernels);
    kernel_matches_free(&diff->matches);
}

static bool are_unlike(const struct device_summary *a, const struct device_summary *b)
{
    return (*a->name && *b->name && strcmp(a->name, b->name) != 0) ||
           (a->sms && b->sms && a->sms != b->sms);
}

void diff_warn_of_gpus(struct health *health, const struct run_summary *before,
                       const struct run_summary *after)
{
    for (size_t i = 0; i < before->devices.count && i < after->devices.count; i++) {
        const struct device_summary *old = &before->devices.items[i];
        const struct device_summary *new = &after->devices.items[i];
        if (!are_unlike(old, new))
            continue;
        char *pair = strcmp(old->name, new->name) != 0
                         ? text_format("%s and %s", old->name, new->name)
                         : text_format("%s with %d and with %d SMs", old->name, old->sms, new->sms);
        array_push(&health->warnings,
                   text_format(
                       "the runs were on different GPUs, %s, so a change need not be the program's",
                       pair));
        free(pair);
        return;
    }
}
