#include "viewer-cli/analysis/digest.h"

#include "viewer-cli/analysis/kernels.h"

#include <math.h>
#include <string.h>

static double standard_error(double count, double sum, double squares)
{
    return count < 2 ? 0 : sqrt(fmax(squares - sum * sum / count, 0) / (count - 1) / count);
}

static int compare_lengths(const void *left, const void *right)
{
    return compare64(*(const int64_t *)left, *(const int64_t *)right);
}

/* From the middle half, so that a rare long step, which the median ignores, does not count as
 * noise. */
static double error_of_median(const struct steps *steps)
{
    ARRAY(int64_t) lengths = {0};
    for (size_t i = steps->warm_up; i < steps->all.count; i++)
        array_push(&lengths, steps->all.items[i].end_ns - steps->all.items[i].start_ns);
    array_sort(&lengths, compare_lengths);
    size_t quarter = lengths.count / 4;
    double error =
        quarter ? (double)(lengths.items[lengths.count - 1 - quarter] - lengths.items[quarter]) /
                      sqrt((double)lengths.count)
                : 0;
    array_free(&lengths);
    return error;
}

static struct device_digest digest_device(const struct trace *trace, const struct overlap *overlap,
                                          const struct device_overlap *device)
{
    struct device_digest digest = {trace->devices.items[device->device].id,
                                   device->verdict,
                                   device->whole,
                                   device->steady,
                                   steps_steady_count(&device->steps),
                                   device->steps.median_ns,
                                   error_of_median(&device->steps)};
    if (digest.steps) {
        digest.step_ops = device->steps.all.items[device->steps.warm_up].ops;
        digest.steps_are_ranges = device->steps.range != NONE;
    }
    array_each (finding, &overlap->findings) {
        struct cause_digest *cause = &digest.causes[finding->cause];
        if (finding->device != device->device || cause->span_ns ||
            (finding->standing == STANDING_ONE_OFF && digest.steps))
            continue;
        *cause = (struct cause_digest){finding->standing <= STANDING_MASKED,
                                       max64(finding->gain_ns, finding->joint_gain_ns),
                                       finding->span_ns};
    }
    return digest;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct kernel_digest *)left)->name,
                  ((const struct kernel_digest *)right)->name);
}

static void add_kernels(struct digest *digest, const struct model *model, const bool *selected)
{
    const struct trace *trace = model->trace;
    struct kernel_table table;
    kernels_analyse(&table, model, selected, 0);
    array_each (row, &table.rows) {
        const struct trace_shape *shape = row->most_registers;
        array_push(
            &digest->kernels,
            (struct kernel_digest){
                text_copy(row->name), text_copy(row->short_name), row->count, row->total_ns,
                (double)row->total_ns / (double)row->count,
                standard_error((double)row->count, (double)row->total_ns, row->squares),
                shape->device == NONE ? (struct arch){0} : trace->devices.items[shape->device].arch,
                block_needs_of(shape),
                model->footprints[shape - trace->shapes.items].occupancy.fraction});
    }
    array_sort(&digest->kernels, compare_names);
    kernels_free(&table);
}

void digest_make(struct digest *digest, const struct model *model, const bool *selected,
                 const struct health *health)
{
    const struct trace *trace = model->trace;
    *digest = (struct digest){{health->is_complete, health->dropped_records},

                              .has_sites = trace->sites.count};
    array_each (warning, &health->warnings)
        array_push(&digest->health.warnings, text_copy(*warning));
    struct overlap overlap;
    overlap_analyse(&overlap, model, selected);
    bool *steady = memory_zeroed(trace->ops.count, sizeof *steady);
    array_each (device, &overlap.devices) {
        array_push(&digest->devices, digest_device(trace, &overlap, device));
        for (uint32_t op = trace_first_op_from(trace, device->steady.first_ns);
             op < trace->ops.count && trace->ops.items[op].start_ns <= device->steady.last_ns; op++)
            steady[op] |= model_device_of(model, op) == device->device;
    }
    digest->blocking = blocking_find(model, selected, steady);
    free(steady);
    overlap_free(&overlap);
    add_kernels(digest, model, selected);
}

void digest_free(struct digest *digest)
{
    array_each (kernel, &digest->kernels) {
        free(kernel->name);
        free(kernel->short_name);
    }
    array_free(&digest->kernels);
    array_free(&digest->devices);
    blocking_free(&digest->blocking);
    health_free(&digest->health);
}

static int compare_to_name(const void *name, const void *kernel)
{
    return strcmp(name, ((const struct kernel_digest *)kernel)->name);
}

const struct kernel_digest *digest_kernel(const struct digest *digest, const char *name)
{
    return digest->kernels.count ? bsearch(name, digest->kernels.items, digest->kernels.count,
                                           sizeof *digest->kernels.items, compare_to_name)
                                 : NULL;
}
