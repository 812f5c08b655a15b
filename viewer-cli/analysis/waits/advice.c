#include "viewer-cli/analysis/waits/advice.h"

#include "viewer-cli/model/samples.h"

#include <fnmatch.h>
#include <string.h>

/* Choices. */
enum {
    RECURRING_LAUNCHES = 16, /* set-up seldom launches one kernel so often */
    RECURRING_READS = 4,
    SMALL_RESULT_BYTES = 16 * KIB,
    OUTPUT_BYTES = 256 * KIB, /* too much to be a figure that is logged or tested */
    LOOK_BACK_CALLS = 4,
    SHORT_RUN_OPS = 50, /* between two downloads; too few for a graph of them to pay */
};

#define ROW(index) ((row_set)1 << (index))

static bool shows_python(const struct trace *trace)
{
    array_each (site, &trace->sites)
        if (*site->file && !*site->module)
            return true;
    return false;
}

static bool shows_torch(const struct trace *trace)
{
    bool has_lines = false;
    array_each (site, &trace->sites) {
        if (strncmp(site->via, "torch/", strlen("torch/")) == 0 || strstr(site->via, "aten::"))
            return true;
        has_lines |= *site->file != '\0';
    }
    array_each (name, &trace->names)
        if (strstr(name->text, "at::native::"))
            return !has_lines || shows_python(trace);
    return false;
}

bool advice_sees_framework(const struct trace *trace)
{
    return shows_python(trace) || shows_torch(trace);
}

static bool is_named(const struct trace_name *name, const char *pattern)
{
    return pattern && *name->symbol && fnmatch(pattern, name->text, FNM_EXTMATCH) == 0;
}

static void see_kernels(struct advisor *advisor)
{
    const struct trace *trace = advisor->trace;
    row_set *by_name = memory_zeroed(trace->names.count, sizeof *by_name);
    for (size_t name = 0; name < trace->names.count; name++)
        for (size_t row = 0; row < advice_row_count; row++)
            by_name[name] |=
                is_named(&trace->names.items[name], advice_rows[row].kernel) ? ROW(row) : 0;
    /* A whole backward pass has one line, so none of its kernels speaks for the others. */
    uint32_t *under_backward = frames_under(trace, FRAME_BACKWARD);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t name = trace_op_config_of(trace, op)->name;
        uint32_t frame = name != NONE && by_name[name] ? trace_place_of(trace, op).frame : NONE;
        if (frame == NONE || under_backward[frame] != NONE)
            continue;
        advisor->rows_seen[advisor->lines[frame]] |= by_name[name];
    }
    free(under_backward);
    free(by_name);
}

/* `roles` are those of all the program's frames. */
static row_set rows_that_misfit_program(const struct trace *trace, unsigned roles)
{
    int64_t *launches = memory_zeroed(trace->names.count, sizeof *launches);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (trace_op_config_of(trace, op)->name != NONE)
            launches[trace_op_config_of(trace, op)->name]++;
    row_set misfits = 0;
    for (size_t index = 0; index < advice_row_count; index++) {
        const struct advice *row = &advice_rows[index];
        bool recurs = !row->recurring;
        bool is_followed = false;
        for (size_t name = 0; name < trace->names.count; name++) {
            recurs |= launches[name] >= RECURRING_LAUNCHES &&
                      is_named(&trace->names.items[name], row->recurring);
            is_followed |= launches[name] && is_named(&trace->names.items[name], row->unless);
        }
        if (!recurs || is_followed || (row->program_roles && !(row->program_roles & roles)))
            misfits |= ROW(index);
    }
    free(launches);
    return misfits;
}

static row_set rows_that_mark_program(const struct advisor *advisor)
{
    row_set marking = 0;
    row_set seen = 0;
    for (size_t row = 0; row < advice_row_count; row++)
        marking |= advice_rows[row].marks_program ? ROW(row) : 0;
    for (size_t frame = 0; frame < advisor->trace->frames.count; frame++)
        seen |= advisor->rows_seen[frame];
    return advisor->may_name_torch ? 0 : seen & marking;
}

static void see_copies(struct advisor *advisor)
{
    const struct trace *trace = advisor->trace;
    double bytes[2] = {0};
    size_t downloads = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op_config *op_config = trace_op_config_of(trace, op);
        if (op_config->kind == OP_COPY && op_config->direction == COPY_TO_DEVICE)
            bytes[op_config->source == MEMORY_PINNED] += (double)trace->ops.items[op].bytes;
        downloads += op_config->kind == OP_COPY && op_config->direction == COPY_TO_HOST;
    }
    advisor->pins_uploads = bytes[true] > bytes[false];
    advisor->downloads_often =
        downloads >= RECURRING_LAUNCHES && downloads * SHORT_RUN_OPS > trace->ops.count;
}

struct advisor advisor_start(const struct trace *trace)
{
    struct advisor advisor = {.trace = trace,
                              .lines = memory_zeroed(trace->frames.count, sizeof *advisor.lines),
                              .rows_seen =
                                  memory_zeroed(trace->frames.count, sizeof *advisor.rows_seen),
                              .may_name_torch = shows_torch(trace),
                              .sees_framework = advice_sees_framework(trace),
                              .memory = memory_zeroed(1, sizeof *advisor.memory)};
    for (uint32_t at = 0; at < trace->frames.count; at++) {
        const struct trace_frame *frame = &trace->frames.items[at];
        uint32_t above = frame->parent == NONE ? at : advisor.lines[frame->parent];
        advisor.lines[at] = *frame->module && !*trace->frames.items[above].module ? above : at;
        advisor.rows_seen[at] = frame->parent == NONE ? 0 : advisor.rows_seen[frame->parent];
        unsigned roles = frame->is_own ? 0 : frame_roles(frame, ~0U);
        advisor.roles |= roles;
        for (size_t row = 0; roles && row < advice_row_count; row++)
            advisor.rows_seen[at] |= advice_rows[row].roles & roles ? ROW(row) : 0;
    }
    if (trace->frames.count) {
        see_kernels(&advisor);
        advisor.rows_ruled_out = rows_that_misfit_program(trace, advisor.roles);
    }
    see_copies(&advisor);
    advisor.rows_seen_anywhere = rows_that_mark_program(&advisor);
    return advisor;
}

void advisor_free(struct advisor *advisor)
{
    free(advisor->lines);
    free(advisor->rows_seen);
    if (advisor->memory)
        free(advisor->memory->large_balances);
    free(advisor->memory);
}

const struct advice *advice_for(const struct advisor *advisor, struct situation situation)
{
    uint32_t line = situation.frame == NONE ? NONE : advisor->lines[situation.frame];
    row_set seen = line == NONE ? 0
                                : advisor->rows_seen[situation.frame] | advisor->rows_seen[line] |
                                      advisor->rows_seen_anywhere;
    seen &= ~advisor->rows_ruled_out;
    bool is_native = line != NONE && *advisor->trace->frames.items[line].module;
    for (size_t index = 0; index < advice_row_count; index++) {
        const struct advice *row = &advice_rows[index];
        if (!(row->causes & CAUSE_BIT(situation.cause)))
            continue;
        bool needs_evidence = row->kernel || row->roles;
        if (situation.built && row->kernel &&
            fnmatch(row->kernel, situation.built, FNM_EXTMATCH) == 0)
            needs_evidence = false;
        if ((!row->states || row->states & 1U << situation.state) &&
            (!row->wait || row->wait == situation.wait) && (!row->polls || situation.polls) &&
            (!row->loads || situation.loads) && (!row->reads_output || situation.reads_output) &&
            (!row->reads_back || (situation.reads_back && !advisor->may_name_torch)) &&
            (!row->is_native || is_native) && (!needs_evidence || seen & ROW(index)))
            return row;
    }
    return NULL;
}

/* What the host receives at the call, or in the sleep before it; 0 unless that recurs. */
static int64_t bytes_read(const struct model *model, uint32_t call, const struct sleep *sleep)
{
    const struct trace *trace = model->trace;
    if (sleep && sleep->blocker != NONE &&
        trace_op_config_of(trace, sleep->blocker)->direction == COPY_TO_HOST)
        return trace->ops.items[sleep->blocker].bytes;
    if (model_line_calls(model, call) < RECURRING_READS)
        return 0;
    for (int seen = 0; call != NONE && seen < LOOK_BACK_CALLS; seen++) {
        uint32_t op = model->calls[call].first_op;
        if (op != NONE && trace_op_config_of(trace, op)->direction == COPY_TO_HOST)
            return trace->ops.items[op].bytes;
        call = model->calls[call].previous;
    }
    return 0;
}

struct situation situation_of_call(const struct model *model, enum cause cause, uint32_t call,
                                   const struct sleep *sleep)
{
    const struct trace *trace = model->trace;
    bool receives = model->calls[call].data == DATA_READ_BACK;
    int64_t bytes = receives || sleep ? bytes_read(model, call, sleep) : 0;
    return (struct situation){.cause = cause,
                              .frame = sleep ? trace->samples.items[sleep->sample].frame
                                             : trace_call_info_of(trace, call)->frame,
                              .reads_back = receives && bytes && bytes <= SMALL_RESULT_BYTES,
                              .reads_output = bytes >= OUTPUT_BYTES};
}

static const char *first_kernel_from(const struct model *model, uint32_t op)
{
    for (int seen = 0; op != NONE && seen < LOOK_BACK_CALLS; seen++) {
        uint32_t name = trace_op_config_of(model->trace, op)->name;
        if (name != NONE)
            return model->trace->names.items[name].text;
        op = model->ops[op].next_in_stream;
    }
    return NULL;
}

/* A compiler shows in the samples, and may have returned by the time of the call. */
static const struct advice *advice_for_building(const struct advisor *advisor,
                                                const struct model *model, const struct wait *wait)
{
    struct situation situation = situation_of_call(model, wait->cause, wait->held_by, NULL);
    const struct advice *advice = advice_for(advisor, situation);
    struct sample_run run = samples_before(model, wait->held_by);
    for (const uint32_t *at = run.first; !advice && at < run.end; at++) {
        situation.frame = model->trace->samples.items[*at].frame;
        advice = advice_for(advisor, situation);
    }
    situation.built = first_kernel_from(model, wait->op);
    return advice ? advice : advice_for(advisor, situation);
}

const struct advice *advice_for_wait(const struct advisor *advisor, const struct model *model,
                                     const struct wait *wait)
{
    if (wait->held_by == NONE || wait_is_before_site(model, wait))
        return NULL;
    if (wait->cause == CAUSE_RECOMPILES)
        return advice_for_building(advisor, model, wait);
    return advice_for(
        advisor, situation_of_call(model, wait->cause, wait->held_by, wait_sleep(model, wait)));
}

uint32_t advice_frame(const struct trace *trace, const struct advice *advice, uint32_t frame)
{
    uint32_t outermost = NONE;
    for (; advice && frame != NONE; frame = trace->frames.items[frame].parent)
        if (!trace->frames.items[frame].is_own &&
            frame_roles(&trace->frames.items[frame], advice->roles))
            outermost = frame;
    return outermost;
}
