#include "viewer-cli/render/answers/diff.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/common.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const change_names[] = {"same", "came", "went", "grew", "shrank"};

static struct words from_to(const char *before, const char *after)
{
    return strcmp(before, after) == 0 ? words_of("%s", after) : words_of("%s -> %s", before, after);
}

static struct words percent_of(double before, double after, enum change change)
{
    return change ? words_of("%+.0f%%", 100 * (after - before) / (before > 0 ? before : 1))
                  : words_of("within the noise");
}

static struct words idle_of(const struct usage *usage)
{
    return words_share(usage->span_ns - usage->busy_ns, usage->span_ns);
}

static struct words times_of(int64_t before_ns, int64_t after_ns)
{
    return words_of("%s -> %s", words_duration(before_ns).text, words_duration(after_ns).text);
}

static void print_totals(const struct device_change *device)
{
    const struct device_summary *before = device->before;
    const struct device_summary *after = device->after;
    if (device->is_per_step) {
        text_line(
            "in all: %s (%s), with %s",
            times_of(device->total_before_ns, device->total_after_ns).text,
            percent_of((double)device->total_before_ns, (double)device->total_after_ns,
                       device->total_change)
                .text,
            before->all_steps == after->all_steps
                ? words_count(after->all_steps, "step", "steps").text
                : words_of("%" PRId64 " -> %" PRId64 " steps", before->all_steps, after->all_steps)
                      .text);
    }
    text_line(
        "busy: %s (%s)", times_of(before->whole.busy_ns, after->whole.busy_ns).text,
        percent_of((double)before->whole.busy_ns, (double)after->whole.busy_ns, device->busy_change)
            .text);
    if (before->peak_bytes && after->peak_bytes)
        text_line(
            "peak memory: %s (%s)",
            from_to(words_bytes(before->peak_bytes).text, words_bytes(after->peak_bytes).text).text,
            before->peak_bytes == after->peak_bytes
                ? "the same"
                : words_of("%s %s", words_bytes(llabs(after->peak_bytes - before->peak_bytes)).text,
                           after->peak_bytes > before->peak_bytes ? "more" : "less")
                      .text);
    if (!device->is_per_step && (before->steps || after->steps))
        text_line("steps are not compared: %s", !before->steps  ? "only the second run has them"
                                                : !after->steps ? "only the first run has them"
                                                                : "they are of different kinds");
}

static void print_device(const struct device_change *device)
{
    if (!device->before || !device->after) {
        text_line("GPU %" PRId64 " has work only %s",
                  (device->before ? device->before : device->after)->id,
                  device->before ? "before" : "after");
        return;
    }
    const struct usage *before =
        device->is_per_step ? &device->before->steady : &device->before->whole;
    const struct usage *after =
        device->is_per_step ? &device->after->steady : &device->after->whole;
    text_styled(stdout, STYLE_STRONG, words_of("GPU %" PRId64, device->after->id).text);
    text_line(": %s %s (%s)", times_of(device->before_ns, device->after_ns).text,
              device->is_per_step ? "a step" : "in all",
              percent_of((double)device->before_ns, (double)device->after_ns, device->change).text);
    text_line(
        "%s; idle %s; overlapped %s",
        from_to(verdict_name(device->before->verdict), verdict_name(device->after->verdict)).text,
        from_to(idle_of(before).text, idle_of(after).text).text,
        from_to(words_share(before->overlap_ns, before->span_ns).text,
                words_share(after->overlap_ns, after->span_ns).text)
            .text);
    print_totals(device);
    text_blank();
    if (!device->causes.count)
        return;
    struct table_text table = {.alignment = "llr"};
    table_row(&table, "cause", "", "cost before", "after");
    array_each (cause, &device->causes)
        table_row(&table, cause_info(cause->cause)->name, change_names[cause->change],
                  cause->before_ns ? words_duration(cause->before_ns).text : "-",
                  cause->after_ns ? words_duration(cause->after_ns).text : "-");
    table_print(&table, 0);
    text_blank();
}

struct kernel_words {
    struct words mean, registers, occupancy;
};

static struct kernel_words describe(const struct kernel_summary *kernel)
{
    return (struct kernel_words){
        .mean = words_duration((int64_t)kernel->mean_ns),
        .registers =
            kernel->needs.registers ? words_of("%" PRId64, kernel->needs.registers) : words_of("-"),
        .occupancy =
            kernel->occupancy > 0 ? words_of("%.0f%%", 100 * kernel->occupancy) : words_of("-")};
}

static void add_kernel(struct table_text *table, const struct kernel_change *change)
{
    const struct kernel_summary *before = change->before ? change->before : change->after;
    const struct kernel_summary *after = change->after ? change->after : change->before;
    if (!before)
        return;
    struct kernel_words old = describe(before);
    struct kernel_words new = describe(after);
    table_row(table, from_to(old.mean.text, new.mean.text).text,
              change->time >= CHANGE_GREW
                  ? percent_of(before->mean_ns, after->mean_ns, change->time).text
                  : change_names[change->time],
              from_to(old.registers.text, new.registers.text).text,
              from_to(old.occupancy.text, new.occupancy.text).text,
              words_kernel_name(after->short_name, 48).text);
}

static struct words group_name(const struct kernel_group *group)
{
    struct words first = words_kernel_name(group->kernels.items[0]->short_name, 60);
    return group->kernels.count > 1
               ? words_of("%s and %zu more", first.text, group->kernels.count - 1)
               : first;
}

static void print_replaced(const struct diff *diff, const struct kernel_change *change)
{
    text_line("%s kernels%s%s: %s %s (%s)", kernel_kind_name(change->after->kind),
              change->after->line ? " at " : "", change->after->line ? change->after->line : "",
              times_of((int64_t)change->before_ns, (int64_t)change->after_ns).text,
              diff->is_per_step ? "a step" : "in all",
              percent_of(change->before_ns, change->after_ns, change->time).text);
    text_line("  were %s", group_name(&change->match->before).text);
    text_line("  are  %s", group_name(&change->match->after).text);
}

static struct words stalls_of(const struct kernel_summary *kernel)
{
    if (!kernel->has_stalls)
        return words_of("not sampled");
    return kernel->reason_share < 0.1 ? words_of("%s", reason_info(kernel->reason)->name)
                                      : words_of("%s (%.0f%%)", reason_info(kernel->reason)->name,
                                                 100 * kernel->reason_share);
}

static void print_stalls(const struct diff *diff, size_t most_kernels)
{
    bool is_first = true;
    for (size_t i = 0; i < diff->kernels.count && i < most_kernels; i++) {
        const struct kernel_summary *before = diff->kernels.items[i].before;
        const struct kernel_summary *after = diff->kernels.items[i].after;
        if (!before || !after || (!before->has_stalls && !after->has_stalls))
            continue;
        if (is_first)
            text_blank();
        is_first = false;
        text_line("stalls of `%s`: %s", words_kernel_name(after->short_name, 40).text,
                  from_to(stalls_of(before).text, stalls_of(after).text).text);
    }
}

static void print_kernels(const struct diff *diff, size_t most_kernels)
{
    struct table_text table = {.alignment = "rrrrl"};
    size_t rows = 0;
    size_t shown = 0;
    for (; shown < diff->kernels.count && shown < most_kernels; shown++) {
        const struct kernel_change *change = &diff->kernels.items[shown];
        if (change->match) {
            print_replaced(diff, change);
            continue;
        }
        if (!rows++)
            table_row(&table, "mean", "", "regs", "occ", "kernel");
        add_kernel(&table, change);
    }
    if (rows && rows < shown)
        text_blank();
    if (rows)
        table_print(&table, 0);
}

void render_diff_text(const struct health *health, const struct diff *diff, size_t most_kernels)
{
    render_health_text(health);
    if (!diff->devices.count) {
        text_line("No GPU work in either trace.");
        return;
    }
    array_each (device, &diff->devices)
        print_device(device);
    if (!diff->kernels.count) {
        text_line("No kernel's time, registers or occupancy moved beyond the noise.");
        return;
    }
    print_kernels(diff, most_kernels);
    if (diff->kernels.count > most_kernels)
        text_line("(and %zu more; see --top)", diff->kernels.count - most_kernels);
    if (diff->same_kernels)
        text_line("%s did not move.",
                  words_count((int64_t)diff->same_kernels, "other kernel", "other kernels").text);
    print_stalls(diff, most_kernels);
}

static void device_side_json(const char *key, const struct device_summary *device)
{
    if (!device) {
        json_null(key);
        return;
    }
    json_object(key);
    json_int("id", device->id);
    json_text("name", device->name);
    json_text("verdict", verdict_name(device->verdict));
    json_int("span_ns", device->whole.span_ns);
    json_int("busy_ns", device->whole.busy_ns);
    json_int("overlap_ns", device->whole.overlap_ns);
    json_int("steps", device->steps);
    json_int_if("step_ns", device->steps, device->step_ns);
    json_int_if("peak_bytes", device->peak_bytes, device->peak_bytes);
    json_object_end();
}

/* `group` is NULL for a kernel by itself. */
static void kernel_side_json(const char *key, const struct kernel_summary *kernel,
                             const struct kernel_group *group)
{
    if (!kernel) {
        json_null(key);
        return;
    }
    json_object(key);
    int64_t count = group ? group->count : kernel->count;
    int64_t total_ns = group ? group->total_ns : kernel->total_ns;
    json_array("names");
    for (size_t i = 0; i < (group ? group->kernels.count : 1); i++)
        json_text(NULL, (group ? group->kernels.items[i] : kernel)->name);
    json_array_end();
    json_text("site", kernel->line);
    json_int("count", count);
    json_int("total_ns", total_ns);
    json_int("mean_ns", total_ns / count);
    json_int_if("registers", kernel->needs.registers, kernel->needs.registers);
    json_real("occupancy", kernel->occupancy > 0 ? kernel->occupancy : NAN);
    json_text("bound", reason_info(kernel->reason)->bound);
    json_text("reason", kernel->has_stalls ? reason_info(kernel->reason)->name : NULL);
    json_real("reason_share", kernel->has_stalls ? kernel->reason_share : NAN);
    json_object_end();
}

void render_diff_json(const struct health *health, const struct diff *diff)
{
    json_begin();
    render_health_json(health);
    json_array("devices");
    array_each (device, &diff->devices) {
        json_object(NULL);
        device_side_json("before", device->before);
        device_side_json("after", device->after);
        json_bool("per_step", device->is_per_step);
        json_text("change", change_names[device->change]);
        json_text("total_change", change_names[device->total_change]);
        json_array("causes");
        array_each (cause, &device->causes) {
            json_object(NULL);
            json_text("cause", cause_info(cause->cause)->name);
            json_text("change", change_names[cause->change]);
            json_int("before_ns", cause->before_ns);
            json_int("after_ns", cause->after_ns);
            json_object_end();
        }
        json_array_end();
        json_object_end();
    }
    json_array_end();
    json_array("kernels");
    array_each (kernel, &diff->kernels) {
        json_object(NULL);
        json_text("name", (kernel->after ? kernel->after : kernel->before)->name);
        json_text("change", change_names[kernel->time]);
        json_text("kind", kernel_kind_name((kernel->after ? kernel->after : kernel->before)->kind));
        json_bool("replaced", kernel->match);
        kernel_side_json("before", kernel->before, kernel->match ? &kernel->match->before : NULL);
        kernel_side_json("after", kernel->after, kernel->match ? &kernel->match->after : NULL);
        json_object_end();
    }
    json_array_end();
    json_int("same_kernels", (int64_t)diff->same_kernels);
    json_end();
}
