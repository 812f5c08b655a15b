#include "viewer-cli/render/answers/memory.h"

#include "viewer-cli/render/output/markup.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/common.h"
#include "viewer-cli/render/phrases/holdings.h"

#include <inttypes.h>

enum {
    CHART_ROWS = 5,
    LABEL_WIDTH = 10,
    FEW_LINES = 3,
};

const struct part_words *memory_part_words(unsigned part)
{
    static const struct part_words words[MEMORY_PART_COUNT] = {
        [OWNER_PROGRAM] = {.key = "program", .text = "the program's allocations"},
        [OWNER_LIBRARY] = {.key = "libraries", .text = "those of cuBLAS, cuDNN and the like"},
        [OWNER_NCCL] = {.key = "nccl", .text = "those of NCCL"},
        [PART_LOCAL] = {.key = "local", .text = "kernels' local memory"},
        [PART_RESERVES +
            RESERVE_POOLS] = {.key = "pools", .text = "reserved by pools, and not in use"},
        [PART_RESERVES +
            RESERVE_GRAPHS] = {.key = "graphs", .text = "reserved for graphs' allocations"},
        [PART_RESERVES +
            RESERVE_CODE] = {.key = "code", .text = "the code of the kernels that ran"},
        [PART_RESERVES +
            RESERVE_TRACING] = {.key = "tracing", .text = "CUPTI's first buffers, for tracing"},
        [PART_CONTEXT] = {.key = "context",
                          .text = "the context, and all else that the program's processes hold"},
        [PART_DRIVER] = {.key = "driver", .text = "reserved by the driver"},
        [PART_OTHERS] = {.key = "other-processes", .text = "other processes"},
        [PART_UNKNOWN] = {.key = "unknown", .text = "unknown"},
    };
    return &words[part];
}

static void print_peak(const struct trace *trace, const struct device_memory *memory)
{
    const struct level *level = memory->program;
    char *text = text_format("a peak of %s", words_bytes(level->peak_bytes).text);
    if (memory->total_bytes)
        text_append(&text, " (%s of %s)", words_share(level->peak_bytes, memory->total_bytes).text,
                    words_bytes(memory->total_bytes).text);
    text_append(&text, " at %s", words_moment(level->peak_ns).text);
    if (memory->step)
        text_append(&text, ", in step %" PRId64, memory->step);
    if (memory->phase)
        text_append(&text, ", in the %s%s", memory->phase,
                    strcmp(memory->phase, "optimizer") == 0 ? "" : " pass");
    if (memory->range)
        text_append(&text, ", in range \"%s\"", words_cut(memory->range, 40).text);
    text_wrapped(STYLE_STRONG, words_of("%s: ", words_device(trace, memory->device).text).text,
                 "%s", level->peak_bytes ? text : "no allocations by the program");
    free(text);
}

static void print_chart(const struct memory_use *use, const struct device_memory *memory)
{
    const struct levels *levels = &use->levels;
    const struct level *level = memory->program;
    int64_t chart[CHART_COLUMNS];
    level_chart(level, chart);
    for (int row = CHART_ROWS; row-- > 0;) {
        char cells[CHART_COLUMNS + 1] = "";
        size_t length = 0;
        for (size_t at = 0; at < CHART_COLUMNS; at++) {
            double height = (double)chart[at] * CHART_ROWS / (double)level->peak_bytes - row;
            cells[at] = " .#"[(height > 0) + (height > 0.5)];
            length = height > 0 ? at + 1 : length;
        }
        text_line("%*s |%.*s", LABEL_WIDTH,
                  row == CHART_ROWS - 1 ? words_bytes(level->peak_bytes).text : "", (int)length,
                  cells);
    }
    text_line("%*s  %-*s%*s", LABEL_WIDTH, "", CHART_COLUMNS / 2,
              words_moment(levels->from_ns).text, CHART_COLUMNS / 2,
              words_moment(levels->to_ns).text);
}

static struct words label_of(int64_t bytes, int64_t whole_bytes)
{
    return words_of("%*s %5s  ", LABEL_WIDTH, words_bytes(bytes).text,
                    words_share(bytes, whole_bytes).text);
}

static void print_held(int64_t bytes, int64_t whole_bytes, const char *text)
{
    if (text_diversion())
        markup_add(text_diversion(),
                   "<p class=held><span>@</span> <span>@</span> <span>@</span></p>\n",
                   words_bytes(bytes).text, words_share(bytes, whole_bytes).text, text);
    else
        text_wrapped(STYLE_PLAIN, label_of(bytes, whole_bytes).text, "%s", text);
}

static void print_rest(const holding_list *holdings, size_t shown, double steps, const char *one,
                       const char *many)
{
    int64_t bytes = 0;
    for (size_t i = shown; i < holdings->count; i++)
        bytes += holdings->items[i].bytes;
    if (holdings->count > shown)
        print_held((int64_t)((double)bytes / steps),
                   (int64_t)((double)holdings_bytes(holdings) / steps),
                   words_count((int64_t)(holdings->count - shown), one, many).text);
}

static void print_lines(const struct trace *trace, const holding_list *lines, size_t top,
                        double steps)
{
    int64_t whole_bytes = (int64_t)((double)holdings_bytes(lines) / steps);
    for (size_t i = 0; i < lines->count && i < top; i++) {
        char *text = holding_text(trace, &lines->items[i]);
        print_held((int64_t)((double)lines->items[i].bytes / steps), whole_bytes, text);
        free(text);
    }
    print_rest(lines, top, steps, "other line", "other lines");
}

static void print_stacks(const struct trace *trace, const holding_list *stacks, size_t top)
{
    for (size_t i = 0; i < stacks->count && i < top; i++) {
        frame_texts frames = holding_frames(trace, stacks->items[i].place);
        struct words label = label_of(stacks->items[i].bytes, holdings_bytes(stacks));
        array_each (frame, &frames)
            text_line("%*s%s", (int)strlen(label.text), frame == frames.items ? label.text : "",
                      words_cut(*frame, TEXT_WIDTH - strlen(label.text)).text);
        frame_texts_free(&frames);
    }
    print_rest(stacks, top, 1, "other stack", "other stacks");
}

static void print_parts(const struct device_memory *memory)
{
    const struct memory_reading *reading = &memory->level->fullest.reading;
    text_blank();
    text_line(
        "The driver's highest reading, at %s, was %s of %s:", words_moment(reading->at_ns).text,
        words_bytes(reading->used_bytes).text, words_bytes(reading->total_bytes).text);
    for (unsigned part = 0; part < MEMORY_PART_COUNT; part++)
        if (memory->parts[part])
            print_held(memory->parts[part], reading->used_bytes, memory_part_words(part)->text);
}

static void print_growth(const struct memory_report *report, const struct device_memory *memory)
{
    const struct growth *growth = &memory->growth;
    text_blank();
    if (!growth->step_bytes) {
        text_line("%s", growth->steps > 0 ? "It does not grow from step to step."
                                          : "There are too few steps to tell whether it grows.");
        return;
    }
    bool foresees = memory->last_step && !memory_report_has_failure(report, memory);
    text_wrapped(STYLE_WARNING, "growth: ", "each step keeps %s more%s. It is allocated at:",
                 words_bytes(growth->step_bytes).text,
                 foresees ? words_of("; at that rate, memory runs out %s step %" PRId64,
                                     memory->level->least_extra_bytes < 0 ? "by" : "at about",
                                     memory->last_step)
                                .text
                          : "");
    print_lines(report->use->ledger.trace, &growth->lines, FEW_LINES, growth->steps);
    if (memory_grows_by_caching(memory))
        text_wrapped(STYLE_PLAIN, "",
                     "These blocks get larger, so they are likely the allocator's cache of ever "
                     "larger tensors, which it frees when memory is short. Padding to a few fixed "
                     "sizes avoids that.");
}

static void print_batch(const struct device_memory *memory)
{
    if (!memory->step_bytes)
        return;
    text_wrapped(STYLE_PLAIN, "", "%s lasts from step to step, and a step takes %s more.%s",
                 words_bytes(memory->lasting_bytes).text, words_bytes(memory->step_bytes).text,
                 memory->batch_factor >= 1.1
                     ? words_of(" A batch about %.1f times as large may fit, if a step's memory "
                                "grows in proportion and the program sets no cap.",
                                (double)(int64_t)(10 * memory->batch_factor) / 10)
                           .text
                     : "");
}

static void print_device(const struct memory_report *report, const struct device_memory *memory,
                         memory_chart *chart)
{
    const struct trace *trace = report->use->ledger.trace;
    print_peak(trace, memory);
    if (memory->program->peak_bytes) {
        text_blank();
        chart(report->use, memory);
        text_blank();
        text_line("Live at the peak, by the %s that allocated it:",
                  report->is_by_stack ? "stack" : "line");
        if (report->is_by_stack)
            print_stacks(trace, &memory->stacks, report->top);
        else
            print_lines(trace, &memory->lines, report->top, 1);
    }
    if (memory->library_lines.count) {
        text_blank();
        text_line("Libraries held %s more for themselves:",
                  words_bytes(holdings_bytes(&memory->library_lines)).text);
        print_lines(trace, &memory->library_lines, FEW_LINES, 1);
    }
    if (memory->level->fullest.reading.total_bytes)
        print_parts(memory);
    if (memory->level->peak_bytes)
        print_growth(report, memory);
    print_batch(memory);
}

static void note(bool *has_notes, const char *text)
{
    if (!*has_notes)
        text_blank();
    *has_notes = true;
    text_wrapped(STYLE_FAINT, "note: ", "%s", text);
}

static void print_limits(const struct memory_use *use)
{
    bool has_notes = false;
    bool hides_tensors = false;
    bool lacks_readings = false;
    bool lacks_pools = false;
    array_each (memory, &use->devices) {
        hides_tensors |= memory->hides_tensors;
        lacks_readings |= !memory->level->fullest.reading.total_bytes;
        lacks_pools |= memory->level->fullest.lacks_pools;
    }
    if (!use->devices.count && use->ledger.trace->processes.count &&
        use->ledger.trace->processes.items->is_imported)
        note(&has_notes, "ktrace imports none from other profilers; record with \"ktrace run\"");
    if (hides_tensors) {
        char *text = text_format("a framework's allocator takes large blocks and reuses them, so "
                                 "each line is where it needed another. For its tensors, %s",
                                 holding_way_to_tensors(use->ledger.trace));
        note(&has_notes, text);
        free(text);
    }
    if (lacks_readings)
        note(&has_notes,
             "there are no readings from the driver for this selection, so the context and other "
             "processes are not counted");
    if (lacks_pools)
        note(&has_notes,
             "the trace does not say what pools had reserved at the highest reading, so "
             "that has no part of its own");
    if (use->lacks_earlier)
        note(&has_notes,
             "recording began late: earlier buffers count from their first use, and have no line");
    if (use->lacks_backings)
        note(&has_notes,
             "the trace does not say how much memory lies behind the program's virtual ranges, and "
             "that is not counted");
    int64_t unplaced_bytes = use->levels.elsewhere[LOCATION_SOME_GPU].peak_bytes;
    if (unplaced_bytes)
        note(&has_notes,
             words_of("up to %s is not counted, as the trace does not say on which GPU it lies",
                      words_bytes(unplaced_bytes).text)
                 .text);
}

static void print_elsewhere(const struct memory_report *report)
{
    const struct memory_use *use = report->use;
    const struct level *pinned = &use->levels.elsewhere[LOCATION_PINNED];
    const struct level *managed = &use->levels.elsewhere[LOCATION_MANAGED];
    if (pinned->peak_bytes) {
        text_blank();
        text_line("Pinned on the host: a peak of %s at %s", words_bytes(pinned->peak_bytes).text,
                  words_moment(pinned->peak_ns).text);
        print_lines(use->ledger.trace, &use->pinned_lines, FEW_LINES, 1);
    }
    if (managed->peak_bytes) {
        text_blank();
        text_line("Managed, on the host or on any GPU: a peak of %s at %s",
                  words_bytes(managed->peak_bytes).text, words_moment(managed->peak_ns).text);
    }
    if (use->refusals.count) {
        struct holding line = ledger_line_of(&use->ledger, use->refusals.last.place);
        char *place = holding_text(use->ledger.trace, &line);
        int64_t bytes = use->refusals.last.bytes[REFUSAL_REQUESTED];
        text_blank();
        text_wrapped(STYLE_PLAIN, "",
                     "In the whole run the driver refused %s, the last of %s at %s.",
                     words_count(use->refusals.count, "request", "requests").text,
                     bytes < 0 ? "an unknown size" : words_bytes(bytes).text, place);
        free(place);
    }
}

void render_memory_with_chart(const struct memory_report *report, memory_chart *chart)
{
    const struct memory_use *use = report->use;
    array_each (memory, &use->devices) {
        if (memory > use->devices.items)
            text_blank();
        print_device(report, memory, chart);
    }
    if (!use->devices.count)
        text_line("No allocations on a GPU in this %s.",
                  report->subject->is_filtered ? "selection" : "trace");
    print_elsewhere(report);
    print_limits(use);
}

void render_memory_text(const struct memory_report *report)
{
    render_health_text(report->subject->health);
    render_memory_with_chart(report, print_chart);
}

void render_least_room_text(const struct least_room *least)
{
    if (least->devices < 2)
        return;
    text_blank();
    text_wrapped(
        STYLE_STRONG, "least room: ", "%sGPU %" PRId64 " in %s, with at most %s of %s left",
        least->rank < 0 ? "" : words_of("rank %" PRId64 ", on ", least->rank).text, least->device,
        least->trace, words_bytes(least->room_bytes).text, words_bytes(least->total_bytes).text);
}
