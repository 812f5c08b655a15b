#include "viewer-cli/render/page/report_memory.h"

#include "base/intern.h"
#include "viewer-cli/render/output/markup.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/holdings.h"

#include <inttypes.h>

enum {
    HEIGHT = 1000,     /* of the peak, in the chart's own units; a column is 1 wide */
    MOST_STACKS = 500, /* of each GPU */
    MOST_TICKS = 4,
};

/* Whatever is allocated has some height. */
static int height_of(const struct level *level, int64_t bytes)
{
    return bytes > 0 ? (int)greater(HEIGHT * (double)bytes / (double)level->peak_bytes + 0.5, 1)
                     : 0;
}

static void add_area(FILE *file, const struct level *level, bool is_least)
{
    fprintf(file, "<path class=%s d=\"M0 %d", is_least ? "least" : "most", HEIGHT);
    int last = 0;
    for (int at = 0; at < FINE_COLUMNS; at++) {
        const struct chart_column *column = &level->columns[at];
        int height = height_of(level, is_least ? column->least_bytes : column->most_bytes);
        if (height != last)
            fprintf(file, "H%dV%d", at, HEIGHT - height);
        last = height;
    }
    fprintf(file, "H%dV%dZ\"/>", FINE_COLUMNS, HEIGHT);
}

static void add_ticks(FILE *file, const struct level *level)
{
    int64_t step_bytes = 1;
    while (level->peak_bytes / step_bytes > MOST_TICKS)
        step_bytes *= 2;
    for (int64_t bytes = 0; bytes <= level->peak_bytes; bytes += step_bytes)
        fprintf(file, "<i style=bottom:%.1f%%><span>%s</span></i>",
                100 * (double)bytes / (double)level->peak_bytes, words_bytes(bytes).text);
}

/* The picture stretches to any width, so its words are outside it. */
static void add_chart(const struct memory_use *use, const struct device_memory *memory)
{
    FILE *file = text_diversion();
    const struct levels *levels = &use->levels;
    const struct level *level = memory->program;
    int64_t span_ns = levels->to_ns - levels->from_ns;
    fprintf(file, "<div class=allocated data-from=%" PRId64 " data-to=%" PRId64 ">",
            levels->from_ns, levels->to_ns);
    add_ticks(file, level);
    fprintf(file,
            "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=none role=img aria-label=\"Memory over "
            "time\">",
            FINE_COLUMNS, HEIGHT);
    add_area(file, level, false);
    add_area(file, level, true);
    fprintf(file,
            "</svg><a href=\"#moment=%" PRId64
            "\" title=\"The peak\" style=left:%.2f%%>&#9660;</a>",
            level->peak_ns, 100 * (double)(level->peak_ns - levels->from_ns) / (double)span_ns);
    markup_add(file, "<p><span>@</span> <span>@</span> <span>@</span></p></div>\n",
               words_moment(levels->from_ns).text, words_moment(levels->from_ns + span_ns / 2).text,
               words_moment(levels->to_ns).text);
}

/* A name begins with '+' if it is of the program's own code, and otherwise with '-'. */
static void add_name(FILE *file, struct intern *names, bool is_own, const char *text)
{
    char *name = text_format("%c%s", is_own ? '+' : '-', text);
    fprintf(file, " %" PRIu32, intern_text(names, name, NULL));
    free(name);
}

static void add_stack(FILE *file, struct intern *names, const struct trace *trace,
                      struct trace_place stack)
{
    frame_texts texts = holding_frames(trace, stack);
    bool *is_own = memory_zeroed(texts.count, sizeof *is_own);
    size_t depth = texts.count;
    for (uint32_t at = stack.frame; at != NONE; at = trace->frames.items[at].parent)
        is_own[--depth] = trace->frames.items[at].is_own;
    for (size_t i = 0; i < texts.count; i++)
        add_name(file, names, is_own[i], texts.items[i]);
    free(is_own);
    frame_texts_free(&texts);
}

/* Each line of data-stacks has bytes, and then the numbers of lines of data-names: a GPU, and the
 * frames from the outermost. */
static void add_stacks(FILE *file, const struct memory_use *use)
{
    const struct trace *trace = use->ledger.trace;
    struct intern names = {0};
    fputs("<div id=peaks hidden data-stacks=\"", file);
    array_each (memory, &use->devices) {
        const holding_list *stacks = &memory->stacks;
        struct words gpu = words_of("GPU %" PRId64, trace->devices.items[memory->device].id);
        int64_t rest_bytes = holdings_bytes(stacks);
        for (size_t i = 0; i < stacks->count && i < MOST_STACKS; i++) {
            fprintf(file, "%" PRId64, stacks->items[i].bytes);
            add_name(file, &names, false, gpu.text);
            add_stack(file, &names, trace, stacks->items[i].place);
            fputc('\n', file);
            rest_bytes -= stacks->items[i].bytes;
        }
        if (stacks->count <= MOST_STACKS)
            continue;
        fprintf(file, "%" PRId64, rest_bytes);
        add_name(file, &names, false, gpu.text);
        add_name(
            file, &names, false,
            words_count((int64_t)stacks->count - MOST_STACKS, "other stack", "other stacks").text);
        fputc('\n', file);
    }
    fputs("\" data-names=\"", file);
    for (uint32_t number = 0; number < names.entries.count; number++)
        markup_add(file, "@\n", intern_get(&names, number));
    fputs("\"><p class=key>Callers are above. A click zooms in. <label><input id=peak-libraries "
          "type=checkbox> Show libraries' frames</label></p><div id=peak-graphs></div></div>\n",
          file);
    intern_free(&names);
}

void render_report_memory(FILE *file, const struct subject *subject)
{
    const struct memory_use *use = subject->memory->use;
    if (!use) {
        text_wrapped(STYLE_WARNING, "warning: ", "the allocations cannot be read: %s",
                     subject->memory->error);
        return;
    }
    bool has_peak = false;
    array_each (memory, &use->devices)
        has_peak |= memory->program->peak_bytes > 0;
    const struct level *elsewhere = use->levels.elsewhere;
    if (!has_peak && !elsewhere[LOCATION_PINNED].peak_bytes &&
        !elsewhere[LOCATION_MANAGED].peak_bytes && !memory_use_is_partial(use))
        return;
    fputs("<section id=memory><h2>Memory</h2>\n", file);
    if (has_peak)
        fputs(
            "<p class=key><span><i class=most></i>the most that was allocated at that time</span> "
            "<span><i class=least></i>the least</span> <span>&#9660; the peak</span></p>\n",
            file);
    render_memory_with_chart(&(struct memory_report){.subject = subject,
                                                     .use = use,
                                                     .shortage = subject->memory->shortage,
                                                     .top = MEMORY_USUAL_LINES},
                             add_chart);
    if (has_peak)
        add_stacks(file, use);
    fputs("</section>\n", file);
}
