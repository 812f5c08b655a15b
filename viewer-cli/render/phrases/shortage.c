#include "viewer-cli/render/phrases/shortage.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/holdings.h"

#include <inttypes.h>

enum {
    PLACE_WIDTH = 180
};

static const struct {
    const char *name, *help, *torch_help;
} causes[] = {
    [SHORTAGE_UNKNOWN] = {.name = NULL, .help = NULL, .torch_help = NULL},
    [SHORTAGE_SIZE] = {.name = "size",
                       .help = "work on less data at a time, or free what is no longer needed "
                               "before that line",
                       .torch_help = "use a smaller batch, with gradient accumulation in training, "
                                     "or checkpoint activations. Run any evaluation under "
                                     "torch.no_grad()"},
    [SHORTAGE_GROWTH] = {.name = "growth",
                         .help = "free in each step what that step allocates; a smaller problem "
                                 "would only fail later",
                         .torch_help = "look for tensors that outlive their step, as in a list, "
                                       "and keep .item() or .detach().cpu() of them instead; "
                                       "evaluate under torch.no_grad(). A "
                                       "smaller batch would only fail later"},
    [SHORTAGE_FRAGMENTATION] = {.name = "fragmentation",
                                .help = "set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or "
                                        "pad the inputs to a few sizes",
                                .torch_help = NULL},
    [SHORTAGE_NEIGHBOUR] = {.name = "another-process",
                            .help = "run on a GPU that is free, or wait for the other processes; "
                                    "nvidia-smi lists them",
                            .torch_help = NULL},
};

static bool is_under_torch(const struct shortage *shortage)
{
    return frames_have_role(shortage->use.ledger.trace, FRAME_TORCH) ||
           shortage->refusal.bytes[REFUSAL_TENSORS] >= 0;
}

static const char *help_of(const struct shortage *shortage)
{
    const char *torch_help = causes[shortage->cause].torch_help;
    return torch_help && is_under_torch(shortage) ? torch_help : causes[shortage->cause].help;
}

static void append_line(char **text, const struct shortage *shortage, const struct holding *line)
{
    char *place = holding_text(shortage->use.ledger.trace, line);
    /* A caller comes last, and must not be cut off. */
    struct words cut = words_cut(place, PLACE_WIDTH);
    text_append(text, "%s", line->origin.caller == NONE ? cut.text : place);
    free(place);
}

static void append_held(char **text, const struct shortage *shortage)
{
    const int64_t *bytes = shortage->refusal.bytes;
    if (!shortage->held_bytes)
        return;
    text_append(text, " It had %s", words_bytes(shortage->held_bytes).text);
    if (bytes[REFUSAL_ALLOWED] >= 0)
        text_append(text, " of the %s that it allows itself",
                    words_bytes(bytes[REFUSAL_ALLOWED]).text);
    else if (shortage->total_bytes)
        text_append(text, " of the GPU's %s", words_bytes(shortage->total_bytes).text);
    if (shortage->cause != SHORTAGE_GROWTH && shortage->lines.items->place.site != NONE) {
        text_append(text, ", with the most, %s, allocated at ",
                    words_bytes(shortage->lines.items->bytes).text);
        append_line(text, shortage, shortage->lines.items);
    }
    text_append(text, ".");
}

static void append_cause(char **text, const struct shortage *shortage)
{
    const struct growth *growth = shortage->memory ? &shortage->memory->growth : NULL;
    if (shortage->cause == SHORTAGE_SIZE) {
        text_append(text, " The cause is size: the work needs more than there is.");
    } else if (shortage->cause == SHORTAGE_GROWTH && growth && growth->lines.count) {
        text_append(text, " The cause is growth: each step keeps %s more, above all from ",
                    words_bytes(growth->step_bytes).text);
        append_line(text, shortage, growth->lines.items);
        if (shortage->memory->hides_tensors)
            text_append(text, ", where the allocator grew; for its tensors, %s",
                        holding_way_to_tensors(shortage->use.ledger.trace));
        text_append(text, ".");
    } else if (shortage->cause == SHORTAGE_FRAGMENTATION) {
        text_append(text,
                    " The cause is fragmentation: its allocator had %s free, in smaller pieces.",
                    words_bytes(shortage->refusal.bytes[REFUSAL_CACHED]).text);
    } else if (shortage->cause == SHORTAGE_NEIGHBOUR) {
        text_append(text, " The cause is another process: others held %s.",
                    words_bytes(shortage->other_bytes).text);
    } else {
        text_append(text, " The trace does not show the cause.");
    }
    const char *help = help_of(shortage);
    if (help)
        text_append(text, " To fix it, %s.", help);
}

static char *describe_request(const struct shortage *shortage)
{
    const struct refusal *refusal = &shortage->refusal;
    int64_t wanted_bytes = refusal->bytes[REFUSAL_REQUESTED];
    char *text = text_copy(RAN_OUT_WORDS);
    if (refusal->device == NONE)
        text_append(&text, "GPU memory");
    else
        text_append(&text, "memory on GPU %" PRId64,
                    shortage->use.ledger.trace->devices.items[refusal->device].id);
    if (wanted_bytes >= 0)
        text_append(&text, ", asking for %s", words_bytes(wanted_bytes).text);
    if (refusal->place.site != NONE) {
        text_append(&text, " at ");
        append_line(&text, shortage, &shortage->line);
    }
    text_append(&text, ".");
    return text;
}

/* `ending` is how the process ended, in the trace's words. An exception's name alone does not say
 * whose memory it was. */
static char *describe(const struct shortage *shortage, const char *ending)
{
    const struct refusal *refusal = &shortage->refusal;
    bool is_of_gpu = refusal->is_uncaught || refusal->bytes[REFUSAL_REQUESTED] >= 0;
    char *text;
    if (shortage->is_suspected) {
        text =
            text_format("%s. The trace does not say how it ended, but its last calls free memory "
                        "and ask how much is left, as PyTorch does before it gives up, at ",
                        problem_kind_of(HEALTH_MAY_HAVE_RUN_OUT)->message);
        append_line(&text, shortage, &shortage->line);
        text_append(&text, ".");
    } else {
        text = is_of_gpu ? describe_request(shortage) : text_format("%s.", ending);
    }
    append_held(&text, shortage);
    if (!shortage->is_suspected)
        append_cause(&text, shortage);
    if (!shortage->is_suspected && is_of_gpu)
        text_append(&text, " Then %s.", ending);
    text_append(&text, " \"ktrace memory\" has more");
    return text;
}

void shortage_tell(const struct shortage *shortage, struct trace *trace)
{
    if (!shortage || shortage->refusal.process >= trace->processes.count)
        return;
    struct trace_problem told = {
        .process = shortage->refusal.process,
        .kind =
            problem_kind_of(shortage->is_suspected ? HEALTH_MAY_HAVE_RUN_OUT : HEALTH_FAILED)->name,
        .message = "the program failed"};
    size_t at = 0;
    while (at < trace->problems.count && (trace->problems.items[at].process != told.process ||
                                          strcmp(trace->problems.items[at].kind, told.kind) != 0))
        at++;
    if (at == trace->problems.count)
        array_push(&trace->problems, told);
    char *text = describe(shortage, trace->problems.items[at].message);
    told.message = intern_get(&trace->texts, intern_text(&trace->texts, text, NULL));
    free(text);
    memmove(trace->problems.items + 1, trace->problems.items, at * sizeof told);
    trace->problems.items[0] = told;
}

void render_shortage_json(const char *key, const struct shortage *shortage)
{
    static const char *const figures[REFUSAL_FIGURE_COUNT] = {
        [REFUSAL_REQUESTED] = "requested_bytes", [REFUSAL_FREE] = "free_bytes",
        [REFUSAL_PROCESS] = "process_bytes",     [REFUSAL_TENSORS] = "tensor_bytes",
        [REFUSAL_CACHED] = "cached_bytes",       [REFUSAL_ALLOWED] = "allowed_bytes"};
    if (!shortage) {
        json_null(key);
        return;
    }
    const struct trace *trace = shortage->use.ledger.trace;
    const struct refusal *refusal = &shortage->refusal;
    json_object(key);
    json_bool("certain", !shortage->is_suspected);
    json_text("cause", causes[shortage->cause].name);
    json_text("help", help_of(shortage));
    json_int("at_ns", refusal->at_ns);
    json_int("pid", trace->processes.items[refusal->process].pid);
    render_holding_place_json(trace, &shortage->line);
    for (enum refusal_figure figure = 0; figure < REFUSAL_FIGURE_COUNT; figure++)
        json_int_if(figures[figure], refusal->bytes[figure] >= 0, refusal->bytes[figure]);
    json_int("held_bytes", shortage->held_bytes);
    json_int_if("other_bytes", shortage->other_bytes >= 0, shortage->other_bytes);
    render_holdings_json(trace, "lines", &shortage->lines, 1);
    json_object_end();
}
