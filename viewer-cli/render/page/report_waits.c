#include "viewer-cli/render/page/report_waits.h"

#include "viewer-cli/render/answers/why.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>

enum {
    ALL_UP_TO = 12000,
    FIRST_SHOWN = 4000,
    LONGEST_WAITS = 4000,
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
static void choose_longest(bool *chosen, const struct subject *subject)
{
    const struct model *model = subject->model;
    ARRAY(int64_t) lengths = {0};
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        if (subject->selected[op] && model->ops[op].cause != CAUSE_STREAM_ORDER)
            array_push(&lengths, model->ops[op].waited_ns);
    array_sort(&lengths, compare_int64s);
    int64_t bound_ns =
        lengths.count > LONGEST_WAITS ? lengths.items[lengths.count - 1 - LONGEST_WAITS] : -1;
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        chosen[op] |=
            model->ops[op].cause != CAUSE_STREAM_ORDER && model->ops[op].waited_ns > bound_ns;
    array_free(&lengths);
}

static void why_json(const struct why_index *index, uint32_t op, size_t most_entries)
{
    char *markup;
    size_t size;
    struct why why;
    FILE *file = memory_require(open_memstream(&markup, &size));
    why_analyse(&why, index, op, most_entries);
    FILE *page = text_diversion();
    text_divert(file);
    render_why_wait(index, &why);
    text_divert(page);
    memory_require(fclose(file) == 0 ? markup : NULL);
    json_text(words_of("%" PRId64, index->model->trace->ops.items[op].id).text, markup);
    why_free(&why);
    free(markup);
}

void report_waits_json(const struct subject *subject, int64_t first_ns,
                       const struct preview *previews, size_t count)
{
    const struct trace *trace = subject->model->trace;
    size_t selected = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++)
        selected += subject->selected[op];
    bool *chosen = memory_zeroed(trace->ops.count, sizeof *chosen);
    choose_run(chosen, trace, trace_first_op_from(trace, first_ns), FIRST_SHOWN);
    choose_longest(chosen, subject);
    for (size_t at = 0; at < count; at++)
        choose_run(chosen, trace, (int64_t)previews[at].example.op - AROUND_EXAMPLE / 2,
                   AROUND_EXAMPLE);

    struct why_index index;
    why_index_build(&index, subject->model);
    json_object("whys");
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (subject->selected[op] && (chosen[op] || selected <= ALL_UP_TO))
            why_json(&index, op, selected <= LONG_CHAINS_UP_TO ? LONG_CHAIN : SHORT_CHAIN);
    json_object_end();
    why_index_free(&index);
    free(chosen);
}
