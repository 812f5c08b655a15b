#include "viewer-cli/analysis/views/run_summary.h"

#include "viewer-cli/analysis/kernels/kernels.h"

#include <math.h>
#include <string.h>

static double standard_error(double count, double sum, double squares)
{
    return count < 2 ? 0 : sqrt(fmax(squares - sum * sum / count, 0) / (count - 1) / count);
}

/* From the middle half, so that a rare long step, which the median ignores, does not count as
 * noise. */
static double error_of_median(const struct steps *steps)
{
    ARRAY(int64_t) lengths = {0};
    for (size_t i = steps->warm_up; i < steps->all.count; i++)
        array_push(&lengths, step_own_ns(&steps->all.items[i]));
    array_sort(&lengths, compare_int64s);
    size_t quarter = lengths.count / 4;
    double error =
        quarter ? (double)(lengths.items[lengths.count - 1 - quarter] - lengths.items[quarter]) /
                      sqrt((double)lengths.count)
                : 0;
    array_free(&lengths);
    return error;
}

static struct device_summary summarize_device(const struct trace *trace,
                                              const struct overlap *overlap,
                                              const struct device_overlap *device)
{
    struct device_summary summary = {.id = trace->devices.items[device->device].id,
                                     .verdict = device->verdict,
                                     .whole = device->whole,
                                     .steady = device->steady,
                                     .steps = steps_steady_count(&device->steps),
                                     .step_ns = device->steps.median_ns,
                                     .step_error_ns = error_of_median(&device->steps)};
    summary.name = text_copy(trace->devices.items[device->device].name);
    summary.sms = trace->devices.items[device->device].sms;
    if (summary.steps) {
        summary.step_ops = device->steps.all.items[device->steps.warm_up].ops;
        summary.steps_are_ranges = device->steps.range_name != NONE || device->steps.are_requests;
    }
    array_each (finding, &overlap->findings) {
        struct cause_summary *cause = &summary.causes[finding->cause];
        if (finding->device != device->device || cause->span_ns ||
            (finding->rank_class == CLASS_ONE_OFF && summary.steps))
            continue;
        *cause = (struct cause_summary){.is_of_note = finding->is_of_note ||
                                                      finding->rank_class == CLASS_MASKED,
                                        .gain_ns = max64(finding->gain.ns, finding->joint_gain.ns),
                                        .span_ns = finding->span_ns,
                                        .carries_data = finding->evidence.data == DATA_SHARED};
    }
    return summary;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct kernel_summary *)left)->name,
                  ((const struct kernel_summary *)right)->name);
}

static void add_kernels(struct run_summary *summary, const struct model *model,
                        const struct op_config_time *times)
{
    const struct trace *trace = model->trace;
    struct kernel_table table;
    kernels_analyse(&table, model, times, 0);
    array_each (row, &table.rows) {
        const struct trace_op_config *op_config = row->most_registers;
        const struct occupancy *occupancy =
            &model->footprints[op_config - trace->op_configs.items].occupancy;
        array_push(&summary->kernels,
                   (struct kernel_summary){
                       .name = text_copy(row->name),
                       .short_name = text_copy(row->short_name),
                       .count = row->count,
                       .total_ns = row->total_ns,
                       .mean_ns = (double)row->total_ns / (double)row->count,
                       .mean_error_ns =
                           standard_error((double)row->count, (double)row->total_ns, row->squares),
                       .arch = op_config->device == NONE
                                   ? (struct arch){0}
                                   : trace->devices.items[op_config->device].arch,
                       .needs = block_needs_of(op_config),
                       .occupancy = occupancy->is_exact ? occupancy->fraction : 0});
    }
    array_sort(&summary->kernels, compare_names);
    kernels_free(&table);
}

bool run_summary_make(struct run_summary *summary, struct source source,
                      const struct health *health)
{
    const struct trace *trace = source.model->trace;
    struct totals totals;
    *summary = (struct run_summary){.has_sites = trace->sites.count};
    bool ok = totals_take(&totals, source,
                          (struct totals_order){.has_replays = true, .has_blocking_sites = true});
    if (ok) {
        summary->health = health_summary(health);
        array_each (warning, &health->warnings)
            array_push(&summary->health.warnings, text_copy(*warning));
        struct overlap overlap;
        overlap_analyse(&overlap, &totals);
        array_each (device, &overlap.devices)
            array_push(&summary->devices, summarize_device(trace, &overlap, device));
        overlap_free(&overlap);
        summary->blocking = totals.blocking.sites;
        totals.blocking.sites = (blocking_list){0};
        add_kernels(summary, source.model, totals.times);
    }
    totals_free(&totals);
    return ok;
}

void run_summary_free(struct run_summary *summary)
{
    array_each (kernel, &summary->kernels) {
        free(kernel->name);
        free(kernel->short_name);
    }
    array_free(&summary->kernels);
    array_each (device, &summary->devices)
        free(device->name);
    array_free(&summary->devices);
    blocking_free(&summary->blocking);
    health_free(&summary->health);
}

static int compare_to_name(const void *name, const void *kernel)
{
    return strcmp(name, ((const struct kernel_summary *)kernel)->name);
}

const struct kernel_summary *run_summary_kernel(const struct run_summary *summary, const char *name)
{
    return summary->kernels.count ? bsearch(name, summary->kernels.items, summary->kernels.count,
                                            sizeof *summary->kernels.items, compare_to_name)
                                  : NULL;
}
