#include "viewer-cli/render/page/report_waits.h"

#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/render/answers/why.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>

enum {
    AROUND_EXAMPLE = 200,
    LONG_CHAINS_UP_TO = 2000,
    LONG_CHAIN = 8,
    SHORT_CHAIN = 2,
};

static void choose_run(bool *chosen, const struct trace *trace, int64_t first, int64_t count)
{
    for (int64_t op = max64(first, 0); op < min64(first + count, (int64_t)trace->ops.count); op++)
        chosen[op] = true;
}

/* Following one's own stream takes long where much is queued, and is of no interest. */
static void choose_longest(bool *chosen, const struct subject *subject, size_t most)
{
    const struct model *model = subject->model;
    ARRAY(int64_t) lengths = {0};
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        if (subject->selected[op] && model->ops[op].cause != CAUSE_STREAM_ORDER)
            array_push(&lengths, model->ops[op].waited_ns);
    array_sort(&lengths, compare_int64s);
    int64_t bound_ns = lengths.count > most ? lengths.items[lengths.count - 1 - most] : -1;
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        chosen[op] |=
            model->ops[op].cause != CAUSE_STREAM_ORDER && model->ops[op].waited_ns > bound_ns;
    array_free(&lengths);
}

/* Takes what the text commands print, as HTML. */
struct capture {
    char *markup;
    size_t size;
    FILE *file, *page;
};

static void capture_begin(struct capture *capture)
{
    capture->file = memory_require(open_memstream(&capture->markup, &capture->size));
    capture->page = text_diversion();
    text_divert(capture->file);
}

static void capture_to_json(struct capture *capture, const char *key)
{
    text_divert(capture->page);
    memory_require(fclose(capture->file) == 0 ? capture->markup : NULL);
    json_text(key, capture->markup);
    free(capture->markup);
}

static struct words key_of(const struct model *model, uint32_t op)
{
    return words_of("%" PRId64, model->trace->ops.items[op].id);
}

static void why_json(const struct why_index *index, uint32_t op, size_t most_entries)
{
    struct why why;
    struct capture capture;
    why_analyse(&why, index, op, most_entries);
    capture_begin(&capture);
    render_why_wait(index, &why);
    capture_to_json(&capture, key_of(index->model, op).text);
    why_free(&why);
}

static void gap_json(const struct why_index *index, const struct idle_stretch *stretch)
{
    struct gap_causes gap = gap_causes_of(&index->advisor, index->model, stretch);
    json_object(key_of(index->model, stretch->ended_by).text);
    array_each (cause, &gap.all) {
        struct capture capture;
        capture_begin(&capture);
        render_gap_places(index->model->trace, cause, "");
        capture_to_json(&capture, cause_info(cause->cause)->name);
    }
    json_object_end();
    gap_causes_free(&gap);
}

static int compare_lengths(const void *left, const void *right)
{
    const struct idle_stretch *a = left;
    const struct idle_stretch *b = right;
    int order = compare64(b->end_ns - b->start_ns, a->end_ns - a->start_ns);
    return order ? order : compare64(a->ended_by, b->ended_by);
}

/* The longest, and those that the chosen operations end. */
static void gaps_json(const struct why_index *index, const bool *selected, const bool *chosen,
                      size_t most)
{
    const struct model *model = index->model;
    idle_list all = {0};
    for (uint32_t device = 0; device < model->trace->devices.count; device++) {
        bool *scope = selection_on_device(model, selected, device);
        idle_list stretches = idle_find(model, scope);
        array_each (stretch, &stretches)
            array_push(&all, *stretch);
        array_free(&stretches);
        free(scope);
    }
    array_sort(&all, compare_lengths);
    json_object("gaps");
    array_each (stretch, &all)
        if (chosen[stretch->ended_by] || (size_t)(stretch - all.items) < most)
            gap_json(index, stretch);
    json_object_end();
    array_free(&all);
}

void report_waits_json(const struct subject *subject, int64_t first_ns,
                       const struct preview *previews, size_t count, size_t most)
{
    const struct trace *trace = subject->model->trace;
    size_t selected = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++)
        selected += subject->selected[op];
    bool *chosen = memory_zeroed(trace->ops.count, sizeof *chosen);
    choose_run(chosen, trace, trace_first_op_from(trace, first_ns), (int64_t)most);
    if (selected <= 3 * most)
        choose_run(chosen, trace, 0, (int64_t)trace->ops.count);
    choose_longest(chosen, subject, most);
    for (size_t at = 0; at < count; at++)
        choose_run(chosen, trace, (int64_t)previews[at].example.op - AROUND_EXAMPLE / 2,
                   AROUND_EXAMPLE);

    struct why_index index;
    why_index_build(&index, subject->model);
    json_object("whys");
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (subject->selected[op] && chosen[op])
            why_json(&index, op, selected <= LONG_CHAINS_UP_TO ? LONG_CHAIN : SHORT_CHAIN);
    json_object_end();
    gaps_json(&index, subject->selected, chosen, most);
    why_index_free(&index);
    free(chosen);
}
