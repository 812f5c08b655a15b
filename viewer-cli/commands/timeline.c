#include "viewer-cli/analysis/views/timeline.h"
#include "viewer-cli/commands/study.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/strip.h"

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

static void print(const struct invocation *invocation, const struct study *study,
                  const struct timeline *timeline, bool has_work)
{
    if (invocation->as_json) {
        json_begin();
        render_health_json(study->subject.health);
        json_array("devices");
    } else {
        render_health_text(study->subject.health);
    }
    for (uint32_t device = 0; has_work && device < timeline->devices.count; device++) {
        const struct strip *strip = &timeline->devices.items[device].strip;
        if (!timeline->devices.items[device].has_work)
            continue;
        if (invocation->as_json) {
            render_strip_json(study->trace, device, strip);
        } else {
            text_line("%s", words_device(study->trace, device).text);
            render_strip(study->trace, strip);
            render_strip_axis(study->trace, strip);
        }
    }
    if (invocation->as_json) {
        json_array_end();
        json_end();
    } else if (!has_work) {
        render_no_work(&study->subject);
    }
}

static int report(struct invocation *invocation, const struct study *study, void *context)
{
    const struct request *request = context;
    struct timeline timeline = timeline_create(study->trace, &study->filter);
    int columns = (int)max64(request->width - render_strip_margin(study->trace), LEAST_COLUMNS);
    bool ok = subject_visit(&study->subject, (struct segment_visitor){.depth = DEPTH_OP_CONFIGS,
                                                                      .fold = timeline_measure,
                                                                      .context = &timeline});
    bool has_work =
        ok && timeline_lay_out(&timeline, study->trace, columns, (size_t)request->streams);
    if (has_work) {
        ok = subject_visit(&study->subject, (struct segment_visitor){.depth = DEPTH_GATES,
                                                                     .fold = timeline_paint,
                                                                     .context = &timeline});
        timeline_finish(&timeline);
    }
    if (ok)
        print(invocation, study, &timeline, has_work);
    timeline_free(&timeline);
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
            {.name = "width",
             .value = "N",
             .help = "use N characters (default: the terminal's width)"},
            {.name = "streams", .value = "N", .help = "show the N busiest streams (default 32)"},
            {0}},
    .run = run,
};
