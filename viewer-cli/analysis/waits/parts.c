#include "viewer-cli/analysis/waits/parts.h"

#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/analysis/waits/stack_tally.h"
#include "viewer-cli/model/samples.h"

enum {
    SAMPLED_FRACTION = 4, /* a choice: samples of this part of a time stand for all of it */
};

/* The stack of a running thread can change under the sampler, which then reads only its inner end.
 * Where others were read whole, such a sample tells no more than a time without one. */
static int64_t telling_ns(const struct trace *trace, uint32_t index, bool has_stacks,
                          int64_t from_ns, int64_t to_ns)
{
    const struct trace_sample *sample = &trace->samples.items[index];
    bool is_torn =
        has_stacks && sample->state == THREAD_RUNNING && frames_own(trace, sample->frame) == NONE;
    return is_torn ? 0 : sample_overlap(sample, from_ns, to_ns);
}

void parts_visit_piece(const struct model *model, struct idle_piece piece,
                       void (*visit)(void *context, struct host_time time), void *context)
{
    const struct trace *trace = model->trace;
    int64_t idle_ns = piece.end_ns - piece.start_ns;
    bool is_long = cause_is_host_work(piece.cause);
    int64_t to_ns = is_long ? trace->calls.items[piece.call].start_ns : piece.end_ns;
    int64_t from_ns = is_long ? to_ns - model_time_outside(model, piece.call) : piece.start_ns;
    const struct sleep *sleep = is_long ? model_sleep_before(model, piece.call) : NULL;
    if (sleep && piece.start_ns >= sleep->end_ns)
        from_ns = sleep->end_ns;
    else if (sleep)
        to_ns = sleep->start_ns;
    struct sample_run run = samples_before(model, piece.call);
    int64_t placed_ns = 0;
    for (const uint32_t *at = run.first; at < run.end; at++)
        if (trace->samples.items[*at].state == THREAD_RUNNING)
            placed_ns += telling_ns(trace, *at, true, from_ns, to_ns);
    bool has_stacks = is_long && 2 * placed_ns > to_ns - from_ns;
    int64_t sampled_ns = 0;
    for (const uint32_t *at = run.first; at < run.end; at++)
        sampled_ns += telling_ns(trace, *at, has_stacks, from_ns, to_ns);
    int64_t length_ns = max64(to_ns - from_ns, 1);
    int64_t known_ns = is_long && SAMPLED_FRACTION * sampled_ns >= length_ns
                           ? sampled_ns
                           : max64(length_ns, sampled_ns);
    int64_t left_ns = idle_ns;
    for (const uint32_t *at = run.first; at < run.end; at++) {
        const struct trace_sample *sample = &trace->samples.items[*at];
        double share =
            (double)telling_ns(trace, *at, has_stacks, from_ns, to_ns) / (double)known_ns;
        int64_t own_ns = min64(left_ns, (int64_t)(share * (double)idle_ns + 1));
        if (share <= 0)
            continue;
        left_ns -= own_ns;
        visit(context, (struct host_time){.call = piece.call,
                                          .sample = sample,
                                          .from_ns = max64(sample->start_ns, from_ns),
                                          .to_ns = min64(sample->end_ns, to_ns),
                                          .host_ns = (int64_t)(share * (double)length_ns),
                                          .idle_ns = own_ns});
    }
    if (left_ns)
        visit(context, (struct host_time){.call = piece.call,
                                          .sample = NULL,
                                          .from_ns = from_ns,
                                          .to_ns = to_ns,
                                          .host_ns = length_ns - sampled_ns,
                                          .idle_ns = left_ns});
}

const char *thread_state_doing(enum thread_state state)
{
    static const char *const doings[THREAD_STATE_COUNT] = {"running",
                                                           "waiting for the interpreter lock",
                                                           "collecting garbage",
                                                           "in I/O",
                                                           "waiting",
                                                           "without a CPU"};
    return doings[state];
}

struct splitter {
    const struct model *model;
    enum cause cause;
    const struct advisor *advisor;
    struct intern keys;
    struct map of_calls; /* call info -> index in `unsampled` */
    ARRAY(struct stack_time)
    unsampled; /* the part and the stack of the time that no sample tells */
    struct stack_tally stacks;
    struct parts parts;
    uint32_t op; /* that ended the stretch at hand */
};

static struct trace_site line_of(const struct trace *trace, uint32_t site, uint32_t own)
{
    return own == NONE && site != NONE ? trace->sites.items[site] : site_of_frame(trace, own);
}

/* Where a library calls the user's code, as a loader does, the line that matters is the one that
 * called the library. Plumbing is no such library. */
static struct stack_time locate(struct part *part, const struct model *model, struct trace_place at)
{
    const struct trace *trace = model->trace;
    uint32_t key = advice_frame(trace, part->advice, at.frame);
    key = key != NONE && model->frames[key].kind == KIND_PLUMBING ? NONE : key;
    uint32_t anchor = key == NONE ? at.frame : key;
    uint32_t own = frames_own(trace, anchor);
    part->has_key = key != NONE;
    part->origin = NO_ORIGIN;
    part->origin.library = anchor == NONE ? NONE : model->frames[anchor].library;
    part->place = line_of(trace, at.site, own == NONE ? part->origin.library : own);
    return (struct stack_time){.frame = at.frame, .key = key};
}

/* A sample may lack its native frames. One that is at the same Python line as the call that it
 * leads to, where that call is made by cuDNN's planning, is of that planning too. */
static bool leads_to_planning(const struct model *model, struct host_time time)
{
    const struct trace *trace = model->trace;
    uint32_t frame = trace_call_info_of(trace, time.call)->frame;
    uint32_t line = frames_python(trace, time.sample->frame);
    return frame != NONE && model->frames[frame].planning != NONE && line != NONE &&
           line == frames_python(trace, frame) && origin_work(model, time.sample->frame) == NONE;
}

/* An import's samples are made from its operators, and are coarser than those. So between quick
 * launches, the stack of the next one tells more. */
static bool tells_stack(const struct splitter *splitter, struct host_time time)
{
    const struct trace *trace = splitter->model->trace;
    if (leads_to_planning(splitter->model, time))
        return false;
    if (splitter->cause == CAUSE_HOST_BUSY)
        return true;
    return time.sample->site != NONE &&
           !(trace->processes.items[trace_process_of_call(trace, time.call)].is_imported &&
             time.sample->state == THREAD_RUNNING &&
             trace_call_info_of(trace, time.call)->site != NONE);
}

/* A backward pass runs on a thread without Python, whose calls have the stack that began the pass.
 * The time between two such calls is at that line too. */
static bool is_within_backward(const struct model *model, uint32_t call)
{
    const struct trace *trace = model->trace;
    uint32_t frame = frames_python(trace, trace_call_info_of(trace, call)->frame);
    return frame != NONE && frame_roles(&trace->frames.items[frame], FRAME_BACKWARD) &&
           model->main_threads[trace_process_of_call(trace, call)] !=
               trace_call_info_of(trace, call)->thread;
}

static struct part describe(const struct splitter *splitter, struct host_time time,
                            struct stack_time *stack)
{
    const struct trace *trace = splitter->model->trace;
    const struct trace_sample *sample = time.sample;
    struct trace_place at = sample && tells_stack(splitter, time)
                                ? (struct trace_place){.site = sample->site, .frame = sample->frame}
                                : trace_place_of_call(trace, time.call);
    struct part part = {.state = sample ? sample->state : THREAD_RUNNING,
                        .is_sampled = sample || splitter->cause != CAUSE_HOST_BUSY,
                        .next_call = trace_call_info_of(trace, time.call)->name};
    if (part.is_sampled)
        part.advice =
            advice_for(splitter->advisor,
                       (struct situation){
                           .cause = splitter->cause,
                           .frame = at.frame,
                           .state = part.state,
                           .wait = sample ? sample->wait : WAITS_UNKNOWN,
                           .polls = model_is_query(splitter->model, time.call),
                           .loads = api_loads_code(trace_call_info_of(trace, time.call)->name)});
    bool may_follow = sample && (sample->state == THREAD_GIL || (sample->state == THREAD_WAITING &&
                                                                 sample->wait != WAITS_FOR_TIME));
    uint32_t other =
        may_follow ? samples_followed(splitter->model, sample, time.from_ns, time.to_ns) : NONE;
    if (other != NONE) {
        const struct trace_sample *busy = &trace->samples.items[other];
        part.awaited = line_of(trace, busy->site, frames_own(trace, busy->frame));
        at = part.state == THREAD_GIL ? (struct trace_place){busy->site, busy->frame} : at;
    }
    bool lacks_stack = splitter->cause == CAUSE_HOST_BUSY && (!sample || at.site == NONE);
    if (lacks_stack) {
        at = trace_place_of_call(trace, time.call);
        at.frame = origin_line(splitter->model, at.frame);
        part.is_before = !sample || !is_within_backward(splitter->model, time.call);
    }
    *stack = locate(&part, splitter->model, at);
    return part;
}

/* The trace keeps each text once, so equal texts have one address. */
static uint32_t number_of(struct splitter *splitter, struct part part, int64_t idle_ns)
{
    bool has_line = !part.advice || !part.advice->has_no_line;
    struct trace_site place = has_line ? part.place : (struct trace_site){0};
    struct trace_site library =
        site_of_frame(splitter->model->trace, has_line ? part.origin.library : NONE);
    const uintptr_t key[] = {part.state,
                             part.is_sampled,
                             has_line && part.is_before,
                             (uintptr_t)part.advice,
                             (uintptr_t)place.file,
                             (uintptr_t)place.module,
                             place.line ? 0 : (uintptr_t)place.function,
                             (uintptr_t)(place.line + place.offset),
                             (uintptr_t)library.file,
                             (uintptr_t)library.line};
    bool is_new;
    part.number = intern_bytes(&splitter->keys, key, sizeof key, &is_new);
    if (is_new)
        array_push(&splitter->parts.all, part);
    struct part *known = &splitter->parts.all.items[part.number];
    if (idle_ns > known->longest_ns) {
        part.time_ns = known->time_ns;
        part.longest_ns = idle_ns;
        *known = part;
    }
    return part.number;
}

/* Its owner is the number of its part. */
static struct stack_time stack_of(struct splitter *splitter, struct host_time time)
{
    uint32_t info = splitter->model->trace->calls.items[time.call].info;
    uint32_t known = time.sample ? NONE : map_number(&splitter->of_calls, info);
    if (known < splitter->unsampled.count)
        return splitter->unsampled.items[known];
    struct stack_time stack;
    struct part part = describe(splitter, time, &stack);
    stack.owner = number_of(splitter, part, time.idle_ns);
    if (!time.sample)
        array_push(&splitter->unsampled, stack);
    return stack;
}

static void add_time(void *context, struct host_time time)
{
    struct splitter *splitter = context;
    struct stack_time stack = stack_of(splitter, time);
    uint32_t number = stack.owner;
    struct parts *parts = &splitter->parts;
    stack.ns = trace_weigh(splitter->model->trace, splitter->op, time.idle_ns);
    stack_tally_add(&splitter->stacks, stack);
    parts->all.items[number].time_ns += stack.ns;
    if (parts->shares.count && array_last(&parts->shares)->call == time.call &&
        array_last(&parts->shares)->number == number)
        array_last(&parts->shares)->ns += time.host_ns;
    else
        array_push(&parts->shares,
                   (struct part_share){.call = time.call, .number = number, .ns = time.host_ns});
}

static void add_piece(void *context, struct idle_piece piece)
{
    const struct splitter *splitter = context;
    if (piece.cause == splitter->cause && piece.call != NONE)
        parts_visit_piece(splitter->model, piece, add_time, context);
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left;
    const struct part *b = right;
    return a->time_ns != b->time_ns ? compare64(b->time_ns, a->time_ns)
                                    : compare64(a->number, b->number);
}

static void find_sources(struct parts *parts, const struct trace *trace)
{
    struct map sites = {0};
    array_each (site, &trace->sites)
        if (*site->source)
            map_put(&sites, (uintptr_t)site->file + ((uint64_t)site->line << 40),
                    (uint32_t)(site - trace->sites.items));
    array_each (part, &parts->all) {
        uint32_t site =
            map_get(&sites, (uintptr_t)part->place.file + ((uint64_t)part->place.line << 40));
        part->place.source = site == NONE ? "" : trace->sites.items[site].source;
    }
    map_free(&sites);
}

struct parts parts_find(const struct advisor *advisor, const struct model *model, enum cause cause,
                        const struct idle_stretch *stretches, size_t count)
{
    const struct trace *trace = model->trace;
    if (!cause_has_parts(cause) ||
        !(trace->samples.count + (cause == CAUSE_LAUNCH_BOUND ? trace->frames.count : 0)))
        return (struct parts){0};
    struct splitter splitter = {.model = model, .cause = cause, .advisor = advisor};
    for (size_t i = 0; i < count; i++) {
        splitter.op = stretches[i].ended_by;
        idle_visit(model, &stretches[i], add_piece, &splitter);
    }
    struct origin *origins = stack_tally_finish(&splitter.stacks, model, splitter.parts.all.count);
    array_each (part, &splitter.parts.all)
        part->origin = origins[part->number];
    free(origins);
    array_sort(&splitter.parts.all, compare_parts);
    find_sources(&splitter.parts, trace);
    intern_free(&splitter.keys);
    map_free(&splitter.of_calls);
    array_free(&splitter.unsampled);
    return splitter.parts;
}

void parts_free(struct parts *parts)
{
    array_free(&parts->all);
    array_free(&parts->shares);
}
