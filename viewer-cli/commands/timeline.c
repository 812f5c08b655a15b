#include "viewer-cli/commands/study.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/strip.h"
#include "viewer-cli/render/text.h"
#include "viewer-cli/render/words.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LEAST_WIDTH = 30,
    LEAST_COLUMNS = 10,
};

struct request {
    int64_t width, streams;
};

static int64_t terminal_width(void)
{
    struct winsize size;
    const char *columns = getenv("COLUMNS");
    int64_t width = columns ? strtol(columns, NULL, 10) : 0;
    if (width <= 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        width = size.ws_col;
    return width > 0 ? clamp64(width, LEAST_WIDTH, STRIP_MOST_COLUMNS) : TEXT_WIDTH;
}

/* The idle time at a window's ends lies between operations outside it. */
static bool *without_window(const struct study *study)
{
    struct filter filter = study->filter;
    struct error ignored;
    filter.from_ns = INT64_MIN;
    filter.to_ns = INT64_MAX;
    return selection_from_filter(&study->model, &filter, &ignored);
}

static int report(struct invocation *invocation, const struct study *study, void *context)
{
    const struct request *request = context;
    const struct model *model = &study->model;
    bool *selected = without_window(study);
    struct usage all = usage_measure(model, NULL, selected);
    struct interval window = study_window(study, all.first_ns, all.last_ns);
    bool is_empty = !all.streams || window.end_ns < window.start_ns;
    int columns = (int)max64(request->width - render_strip_margin(&study->trace), LEAST_COLUMNS);
    if (invocation->as_json) {
        json_begin();
        render_health_json(&study->health);
        json_array("devices");
    } else {
        render_health_text(&study->health);
    }
    for (uint32_t device = 0; !is_empty && device < study->trace.devices.count; device++) {
        bool *scope = selection_on_device(model, selected, device);
        struct strip strip;
        strip_build(&strip, model, NULL, scope, window, columns, (size_t)request->streams);
        strip_add_idle_causes(&strip, model, scope);
        bool has_work = selection_first(model, scope) != NONE;
        if (has_work && invocation->as_json) {
            render_strip_json(&study->trace, device, &strip);
        } else if (has_work) {
            text_line("%s", words_device(&study->trace, device).text);
            render_strip(&study->trace, &strip);
            render_strip_axis(&study->trace, &strip);
        }
        strip_free(&strip);
        free(scope);
    }
    if (invocation->as_json) {
        json_array_end();
        json_end();
    } else if (is_empty) {
        render_no_work(&study->subject);
    }
    free(selected);
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    struct request request = {terminal_width(), 32};
    return option_bounded(invocation, "width", LEAST_WIDTH, STRIP_MOST_COLUMNS, &request.width) &&
                   option_integer(invocation, "streams", 1, &request.streams)
               ? study_run(invocation, report, &request)
               : STATUS_USAGE;
}

const struct command timeline_command = {
    .name = "timeline",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY,
    .summary = "the streams and the idle time, as text",
    .details = "Draws each stream of each GPU, and under them the cause of the idle time, for the "
               "window that --from and --to give. TRACE defaults to trace.db.",
    .example = "ktrace timeline trace.db --from 1.2s --to 1.25s",
    .options =
        (const struct option_spec[]){
            {"width", "N", "use N characters (default: the terminal's width)"},
            {"streams", "N", "show the N busiest streams (default 32)"},
            {0}},
    .run = run,
};
