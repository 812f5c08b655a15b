#include "viewer-cli/render/answers/info.h"

#include "viewer-cli/render/answers/info_readings.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>
#include <time.h>

enum {
    SHOWN_ROWS = 16
};

static void print_origin(const struct subject *subject, const char *source)
{
    const struct trace *trace = subject->model->trace;
    char date[40] = "";
    struct tm parts;
    time_t seconds = trace->start_unix_ns / SECOND_NS;
    if (seconds && gmtime_r(&seconds, &parts))
        strftime(date, sizeof date, ", recorded %F %T UTC", &parts);
    render_failure_text(subject->health);
    text_line("%s: %s, format %" PRId64 "%s%s%s", subject->path, source, trace->format, date,
              *trace->host ? " on " : "", trace->host);
    if (!subject->health->warnings.count)
        text_line("health: complete");
    array_each (warning, &subject->health->warnings)
        text_wrapped(STYLE_WARNING, "warning: ", "%s", *warning);
}

static void print_process(const struct trace *trace, uint32_t index)
{
    const struct trace_process *process = &trace->processes.items[index];
    text_styled(stdout, STYLE_STRONG, words_of("process %" PRId64, process->id).text);
    text_line(", pid %" PRId64 "%s: %s", process->pid,
              process->rank < 0 ? "" : words_of(", rank %" PRId64, process->rank).text,
              words_cut(process->command, 66).text);
    if (process->driver_version)
        text_line("  driver for CUDA %" PRId64 ".%" PRId64 ", CUPTI API %" PRId64,
                  process->driver_version / 1000, process->driver_version % 1000 / 10,
                  process->cupti_version);
    array_each (setting, &trace->settings)
        if (setting->process == index)
            text_line("  %s=%s", setting->name, setting->value);
    array_each (thread, &trace->threads)
        if (thread->process == index && *thread->name)
            text_line("  thread %" PRId64 ": %s", thread->id, thread->name);
}

static void print_streams(const struct trace *trace, const struct info *info, uint32_t device)
{
    struct table_text table = {.alignment = "rlrrl"};
    table_row(&table, "stream", "kind", "priority", "operations", "");
    int64_t shown = 0;
    for (uint32_t index = 0; index < trace->streams.count && shown < SHOWN_ROWS; index++) {
        const struct trace_stream *stream = &trace->streams.items[index];
        if (!info->stream_ops[index] || stream->device != device)
            continue;
        table_row(
            &table, words_stream(trace, index).text, vocabulary_word(&stream_kinds, stream->kind),
            stream->has_priority ? words_of("%d", stream->priority).text : "-",
            words_of("%" PRId64, info->stream_ops[index]).text, words_cut(stream->name, 50).text);
        shown++;
    }
    table_print(&table, 2);
    if (info->devices[device].streams > shown)
        text_line("  (and %" PRId64 " more)", info->devices[device].streams - shown);
}

static void print_device(const struct trace *trace, const struct info *info, uint32_t index)
{
    const struct trace_device *device = &trace->devices.items[index];
    const struct usage *usage = &info->devices[index];
    text_styled(stdout, STYLE_STRONG, words_device(trace, index).text);
    const struct arch *arch = &device->arch;
    if (device->sms)
        text_line(
            ": %s%d SMs%s%s",
            arch->major ? words_of("sm_%d%d, ", arch->major, arch->minor).text : "", device->sms,
            device->memory_bytes ? words_of(", %s", words_bytes(device->memory_bytes).text).text
                                 : "",
            device->has_watchdog ? ", with a watchdog" : "");
    else
        text_blank();
    if (arch->max_threads)
        text_line("  each SM: %d threads%s%s%s", arch->max_threads,
                  arch->max_blocks ? words_of(", %d blocks", arch->max_blocks).text : "",
                  arch->registers ? words_of(", %d registers", arch->registers).text : "",
                  arch->shared_bytes
                      ? words_of(", %s shared", words_bytes(arch->shared_bytes).text).text
                      : "");
    render_readings_text(device, &info->readings[index]);
    if (!usage->streams)
        return;
    text_line("  %s, %s and %s in %s from %s, busy %s",
              words_count(usage->ops[OP_KERNEL], "kernel", "kernels").text,
              words_count(usage->ops[OP_COPY], "copy", "copies").text,
              words_count(usage->ops[OP_FILL], "fill", "fills").text,
              words_duration(usage->span_ns).text, words_moment(usage->first_ns).text,
              words_share(usage->busy_ns, usage->span_ns).text);
    print_streams(trace, info, index);
}

static void print_ranges(const struct info *info)
{
    struct table_text table = {.alignment = "rl"};
    table_row(&table, "count", "range");
    for (size_t i = 0; i < info->ranges.count && i < SHOWN_ROWS; i++)
        table_row(&table, words_of("%" PRId64, info->ranges.items[i].count).text,
                  words_cut(info->ranges.items[i].name, 80).text);
    text_blank();
    table_print(&table, 0);
    if (info->ranges.count > SHOWN_ROWS)
        text_line("(and %zu more; see --json)", info->ranges.count - SHOWN_ROWS);
}

void render_info_text(const struct subject *subject, const struct info *info, const char *source)
{
    const struct trace *trace = subject->model->trace;
    print_origin(subject, source);
    text_blank();
    for (uint32_t process = 0; process < trace->processes.count; process++)
        print_process(trace, process);
    int64_t streams = 0;
    for (uint32_t device = 0; device < trace->devices.count; device++) {
        text_blank();
        print_device(trace, info, device);
        streams += info->devices[device].streams;
    }
    if (!streams)
        render_no_work(subject);
    if (info->ranges.count)
        print_ranges(info);
}

static void process_json(const struct trace *trace, uint32_t index)
{
    const struct trace_process *process = &trace->processes.items[index];
    json_object(NULL);
    json_int("id", process->id);
    json_int("pid", process->pid);
    json_int_if("rank", process->rank >= 0, process->rank);
    json_text("command", process->command);
    json_int("driver_version", process->driver_version);
    json_int("cupti_version", process->cupti_version);
    json_object("settings");
    array_each (setting, &trace->settings)
        if (setting->process == index)
            json_text(setting->name, setting->value);
    json_object_end();
    json_object_end();
}

static void device_json(const struct trace *trace, const struct info *info, uint32_t index)
{
    const struct trace_device *device = &trace->devices.items[index];
    json_object(NULL);
    render_device_json(trace, index, &info->devices[index]);
    json_text("arch", device->sms ? words_of("sm_%d%d", device->arch.major, device->arch.minor).text
                                  : NULL);
    json_int_if("sms", device->sms, device->sms);
    json_int_if("memory_bytes", device->sms, device->memory_bytes);
    json_bool("watchdog", device->has_watchdog);
    render_readings_json(device, &info->readings[index]);
    json_object_end();
}

static void stream_json(const struct trace *trace, const struct info *info, uint32_t index)
{
    const struct trace_stream *stream = &trace->streams.items[index];
    json_object(NULL);
    json_int("stream", stream->id);
    json_int("process", trace->processes.items[stream->process].id);
    json_int("device", trace->devices.items[stream->device].id);
    json_text("kind", vocabulary_word(&stream_kinds, stream->kind));
    json_text("name", *stream->name ? stream->name : NULL);
    json_int_if("priority", stream->has_priority, stream->priority);
    json_int("operations", info->stream_ops[index]);
    json_object_end();
}

void render_info_json(const struct subject *subject, const struct info *info, const char *source)
{
    const struct trace *trace = subject->model->trace;
    json_begin();
    render_health_json(subject->health);
    json_text("source", source);
    json_int("format", trace->format);
    json_text("host", *trace->host ? trace->host : NULL);
    json_int_if("start_unix_ns", trace->start_unix_ns, trace->start_unix_ns);
    json_int("calls", info->calls);
    json_array("processes");
    for (uint32_t process = 0; process < trace->processes.count; process++)
        process_json(trace, process);
    json_array_end();
    json_array("devices");
    for (uint32_t device = 0; device < trace->devices.count; device++)
        device_json(trace, info, device);
    json_array_end();
    json_array("streams");
    for (uint32_t stream = 0; stream < trace->streams.count; stream++)
        if (info->stream_ops[stream])
            stream_json(trace, info, stream);
    json_array_end();
    json_array("ranges");
    array_each (range, &info->ranges) {
        json_object(NULL);
        json_text("name", range->name);
        json_int("count", range->count);
        json_object_end();
    }
    json_array_end();
    json_end();
}
