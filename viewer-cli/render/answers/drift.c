#include "viewer-cli/render/answers/drift.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>

static void print_periods(const struct step_history *history)
{
    struct table_text table = {.alignment = "rrrrrl"};
    table_row(&table, "from", "steps", "mean", "idle", "operations", "most of the idle time");
    array_each (period, &history->periods) {
        enum cause cause = period_largest_cause(period);
        table_row(&table, words_moment(period->start_ns).text,
                  words_of("%" PRId64, period->steps).text,
                  words_duration(period->time_ns / period->steps).text,
                  words_share(period->time_ns - period->busy_ns, period->time_ns).text,
                  words_of("%" PRId64, period->ops / period->steps).text,
                  cause ? words_of("%s, %s a step", cause_info(cause)->name,
                                   words_duration(period->idle_ns[cause] / period->steps).text)
                              .text
                        : "");
    }
    table_print(&table, 2);
}

static void print_slowdown(const struct slowdown_of_steps *slowdown)
{
    const struct period *during = &slowdown->during;
    struct words reason = slowdown->cause ? words_of("idle time for %s grew the most",
                                                     cause_info(slowdown->cause)->name)
                                          : words_of("the GPU's own work grew the most");
    text_wrapped(STYLE_WARNING,
                 "slowdown: ", "from %s %s, a step took %s, up from %s; %s, by %s a step",
                 words_moment(during->start_ns).text,
                 slowdown->lasts ? "on" : words_of("to %s", words_moment(during->end_ns).text).text,
                 words_duration(slowdown->during_ns).text, words_duration(slowdown->before_ns).text,
                 reason.text, words_duration(slowdown->grown_ns).text);
    text_line("more: give \"ktrace overlap\" the option --from %" PRId64 "%s", during->start_ns,
              slowdown->lasts ? "" : words_of(" --to %" PRId64, during->end_ns).text);
}

void render_drift_text(const struct device_totals *device, bool is_long)
{
    struct step_history history = drift_analyse(&device->drift, &device->steps);
    if (history.periods.count > 1 && (is_long || history.slowdown.during.steps)) {
        text_blank();
        print_periods(&history);
    }
    if (history.slowdown.during.steps)
        print_slowdown(&history.slowdown);
    array_free(&history.periods);
}

static void period_json(const struct period *period)
{
    json_object(NULL);
    json_int("start_ns", period->start_ns);
    json_int("end_ns", period->end_ns);
    json_int("steps", period->steps);
    json_int("time_ns", period->time_ns);
    json_int("busy_ns", period->busy_ns);
    json_int("operations", period->ops);
    json_object("idle_ns");
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        if (period->idle_ns[cause])
            json_int(cause_info(cause)->name, period->idle_ns[cause]);
    json_object_end();
    json_object_end();
}

void render_drift_json(const struct device_totals *device)
{
    struct step_history history = drift_analyse(&device->drift, &device->steps);
    const struct slowdown_of_steps *slowdown = &history.slowdown;
    json_array("drift");
    array_each (period, &history.periods)
        period_json(period);
    json_array_end();
    array_free(&history.periods);
    if (!slowdown->during.steps) {
        json_null("slowdown");
        return;
    }
    json_object("slowdown");
    json_int("start_ns", slowdown->during.start_ns);
    json_int_if("end_ns", !slowdown->lasts, slowdown->during.end_ns);
    json_int("before_ns", slowdown->before_ns);
    json_int("during_ns", slowdown->during_ns);
    json_text("cause", slowdown->cause ? cause_info(slowdown->cause)->name : NULL);
    json_int("grown_ns", slowdown->grown_ns);
    json_object_end();
}
