#include "viewer-cli/analysis/views/run_summary.h"

#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/analysis/steps/range_names.h"

#include <inttypes.h>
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
    const struct steps *steps = &device->steps;
    summary.step_range =
        range_stem(steps->range_name == NONE ? "" : trace->names.items[steps->range_name].text);
    if (summary.steps) {
        summary.step_ops = steps->all.items[(steps->warm_up + steps->all.count - 1) / 2].ops;
        summary.all_steps = summary.steps + (int64_t)steps->warm_up;
        summary.steps_are_requests = steps->are_requests;
    }
    array_each (finding, &overlap->findings) {
        struct cause_summary *cause = &summary.causes[finding->cause];
        if (finding->device != device->device || cause->span_ns ||
            (finding->rank_class == CLASS_ONE_OFF && summary.steps))
            continue;
        *cause = (struct cause_summary){.is_of_note = finding->is_of_note ||
                                                      finding->rank_class == CLASS_MASKED ||
                                                      finding->cause == CAUSE_SLOW_KERNEL,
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
                        const struct totals *totals)
{
    const struct trace *trace = model->trace;
    struct kernel_table table;
    kernels_analyse(&table, model, totals->times,
                    (struct kernel_query){.facts = totals->model->kernels});
    array_each (row, &table.rows) {
        const struct trace_op_config *op_config = row->most_registers;
        const struct occupancy *occupancy =
            &model->footprints[op_config - trace->op_configs.items].occupancy;
        struct diagnosis diagnosis = kernel_diagnosis(trace, row);
        array_push(&summary->kernels,
                   (struct kernel_summary){
                       .name = text_copy(row->name),
                       .short_name = text_copy(row->short_name),
                       .count = row->count,
                       .total_ns = row->total_ns,
                       .mean_ns = (double)row->total_ns / (double)row->count,
                       .mean_error_ns =
                           standard_error((double)row->count, (double)row->total_ns, row->squares),
                       .kind = kernel_kind_of(row->name),
                       .has_stalls = diagnosis.is_known,
                       .reason = diagnosis.reason,
                       .reason_share = diagnosis.shares[diagnosis.reason],
                       .arch = op_config->device == NONE
                                   ? (struct arch){0}
                                   : trace->devices.items[op_config->device].arch,
                       .needs = block_needs_of(op_config),
                       .occupancy = occupancy->is_exact ? occupancy->fraction : 0});
    }
    array_sort(&summary->kernels, compare_names);
    kernels_free(&table);
}

struct launch_place {
    uint32_t op, site; /* the former is one of the kernels */
    int64_t time_ns;
};

static int compare_times(const void *left, const void *right)
{
    const struct launch_place *a = left;
    const struct launch_place *b = right;
    return a->time_ns != b->time_ns ? compare64(b->time_ns, a->time_ns) : compare64(a->op, b->op);
}

/* Of a long trace, this sees only the excerpt. */
static void add_places(struct run_summary *summary, const struct totals *totals)
{
    const struct trace *trace = totals->model->trace;
    ARRAY(struct launch_place) places = {0};
    struct map numbers = {0};
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op_config *op_config = trace_op_config_of(trace, op);
        uint32_t site = trace_place_of(trace, op).site;
        if (!totals->selected[op] || op_config->kind != OP_KERNEL || site == NONE)
            continue;
        uint32_t number = map_number(&numbers, pair_key(op_config->name, site));
        if (number == places.count || !places.items)
            array_push(&places, (struct launch_place){.op = op, .site = site});
        places.items[number].time_ns += trace_length_of(trace, op);
    }
    array_sort(&places, compare_times);
    array_each (place, &places) {
        const struct kernel_summary *found =
            run_summary_kernel(summary, kernel_name(trace, trace_op_config_of(trace, place->op)));
        if (!found || found->function)
            continue;
        struct kernel_summary *kernel = &summary->kernels.items[found - summary->kernels.items];
        const struct trace_site *site = &trace->sites.items[place->site];
        kernel->function = text_format("%s in %s", site->function, basename(site->file));
        if (site->line)
            kernel->line = text_format("%s:%" PRId64, basename(site->file), site->line);
    }
    map_free(&numbers);
    array_free(&places);
}

static struct memory_line first_line_of(const struct trace *trace, const holding_list *lines)
{
    if (!lines->count || lines->items->place.site == NONE)
        return (struct memory_line){0};
    uint32_t caller = lines->items->origin.caller;
    return (struct memory_line){
        .site = site_text(&trace->sites.items[lines->items->place.site]),
        .caller = caller == NONE ? NULL : site_text_of_frame(&trace->frames.items[caller])};
}

static void add_memory(struct run_summary *summary, struct memory_order order)
{
    struct memory_use use;
    bool ok = memory_use_find(&use, order, &(struct error){0});
    const struct trace *trace = use.ledger.trace;
    summary->lacks_memory = !ok || memory_use_is_partial(&use);
    array_each (memory, &use.devices)
        if (ok && memory->program->peak_bytes)
            array_push(
                &summary->memories,
                (struct memory_summary){
                    .id = trace->devices.items[memory->device].id,
                    .peak_bytes = memory->program->peak_bytes,
                    .growth_bytes = memory->growth.steps > 0 ? memory->growth.step_bytes : -1,
                    .peak_line = first_line_of(trace, &memory->lines),
                    .growth_line = first_line_of(trace, &memory->growth.lines)});
    array_each (device, &summary->devices)
        array_each (memory, &summary->memories)
            if (memory->id == device->id && !summary->lacks_memory)
                device->peak_bytes = memory->peak_bytes;
    memory_use_free(&use);
}

bool run_summary_make(struct run_summary *summary, struct source source,
                      const struct health *health, struct memory_order memory)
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
        add_kernels(summary, source.model, &totals);
        add_places(summary, &totals);
        memory.totals = &totals;
        if (memory.database)
            add_memory(summary, memory);
    }
    totals_free(&totals);
    return ok;
}

void run_summary_free(struct run_summary *summary)
{
    array_each (kernel, &summary->kernels) {
        free(kernel->name);
        free(kernel->short_name);
        free(kernel->line);
        free(kernel->function);
    }
    array_free(&summary->kernels);
    array_each (device, &summary->devices) {
        free(device->name);
        free(device->step_range);
    }
    array_free(&summary->devices);
    array_each (memory, &summary->memories) {
        free(memory->peak_line.site);
        free(memory->peak_line.caller);
        free(memory->growth_line.site);
        free(memory->growth_line.caller);
    }
    array_free(&summary->memories);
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
