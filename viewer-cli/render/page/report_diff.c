#include "viewer-cli/render/page/report_diff.h"

#include "viewer-cli/render/answers/diff.h"
#include "viewer-cli/render/output/markup.h"
#include "viewer-cli/render/page/report_data.h"

enum {
    MOST_KERNELS = 50,
};

void report_diff_set_before(struct report_diff *diff, const struct subject *before)
{
    struct overlap overlap;
    overlap_analyse(&overlap, before->totals);
    diff->before_name = before->name;
    diff->before_bars = time_bars_of(before->model->trace, &overlap);
    overlap_free(&overlap);
    size_t size;
    FILE *file = memory_require(open_memstream(&diff->before_data, &size));
    render_report_other_data(file, before);
    memory_require(fclose(file) == 0 ? diff->before_data : NULL);
}

void report_diff_free(struct report_diff *diff)
{
    run_summary_free(&diff->before);
    run_summary_free(&diff->after);
    time_bars_free(&diff->before_bars);
    free(diff->before_data);
}

/* Returns NULL if that side lacks the GPU. */
static const struct time_bar *bar_of(const time_bar_list *bars, const struct device_summary *device)
{
    array_each (bar, bars)
        if (device && bar->gpu == device->id)
            return bar;
    return NULL;
}

/* A bar is as long as a step where those are compared, and otherwise as the time that it splits. */
static void add_bars(FILE *file, const struct device_change *change,
                     const struct time_bar *const bars[2])
{
    int64_t lengths_ns[] = {change->before_ns, change->after_ns};
    for (int side = 0; side < 2 && !change->is_per_step; side++)
        lengths_ns[side] = bars[side] ? bars[side]->span_ns : 0;
    int64_t longer_ns = max64(max64(lengths_ns[0], lengths_ns[1]), 1);
    for (int side = 0; side < 2; side++) {
        if (!bars[side])
            continue;
        struct words lead =
            words_of("%s, %s%s. ", side ? "After" : "Before", words_duration(lengths_ns[side]).text,
                     change->is_per_step ? " a step" : "");
        render_time_bar(
            file, bars[side],
            (struct time_bar_view){.lead = lead.text,
                                   .width = (double)lengths_ns[side] / (double)longer_ns,
                                   .is_own = side});
    }
}

void render_report_diff(FILE *file, const struct report_diff *diff, const char *after_name,
                        const time_bar_list *after_bars)
{
    struct health health = {.is_complete = true};
    diff_warn_of_gpus(&health, &diff->before, &diff->after);
    health_merge(&health, &diff->before.health, diff->before_name);
    health_merge(&health, &diff->after.health, after_name);
    struct diff changes;
    diff_analyse(&changes, &diff->before, &diff->after);
    fputs("<section id=diff><h2>Where the time went, before and after</h2>\n", file);
    array_each (change, &changes.devices) {
        const struct time_bar *const bars[] = {bar_of(&diff->before_bars, change->before),
                                               bar_of(after_bars, change->after)};
        add_bars(file, change, bars);
    }
    render_diff_text(&health, &changes, MOST_KERNELS);
    markup_add(file,
               "</section><h2>The verdict, findings and tables below are of the run after "
               "<span class=faint>in @</span></h2>\n",
               after_name);
    diff_free(&changes);
    health_free(&health);
}
