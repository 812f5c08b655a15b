#include "viewer-cli/import/foreign_stacks.h"

#include "base/number.h"

#include <fnmatch.h>
#include <string.h>

/* A choice: a sample for every function that a profiler traced would outnumber the calls by far. */
#define SAMPLE_PERIOD_NS (100 * MICROSECOND_NS)
/* A choice: calls this close together, as those of a loop that reads a file, are one stretch. */
#define SHORT_BREAK_NS (5 * MICROSECOND_NS)

static uint32_t number_of(struct foreign_stacks *stacks, struct foreign_frame frame)
{
    bool is_new;
    uint32_t number = intern_bytes(&stacks->known, &frame, sizeof frame, &is_new) + 1;
    if (is_new)
        array_push(&stacks->frames, frame);
    return number;
}

uint32_t foreign_stack(struct foreign *foreign, uint32_t parent, const struct frame *frame)
{
    struct foreign_frame row = {
        .offset = frame->offset, .parent = parent, .line = frame->line, .is_own = frame->is_own};
    row.function = foreign_text(foreign, frame->function);
    row.file = foreign_text(foreign, frame->file);
    row.module = foreign_text(foreign, frame->module);
    row.shapes = foreign_text(foreign, frame->shapes);
    return number_of(&foreign->stacks, row);
}

void foreign_add_scope(struct foreign *foreign, struct foreign_scope scope, const char *function)
{
    static const struct {
        const char *pattern;
        uint16_t state, wait;
    } known[] = {
        {"*sleep", THREAD_WAITING, WAITS_FOR_TIME},
        {.pattern = "@(acquire|?(p)poll|?(p)select|epoll_*wait|futex|recv*|accept*|wait?(pid))",
         .state = THREAD_WAITING},
        {.pattern = "@(pthread_@(cond_*wait|join|*lock)|sem_*wait)", .state = THREAD_WAITING},
        {.pattern = "?(f|p)@(read|write)?(v|64|into|line|_unlocked)", .state = THREAD_IO},
        {.pattern = "@(f@(sync|datasync|flush|gets|puts|close)|?(f)open?(64))", .state = THREAD_IO},
    };
    for (size_t i = 0; function && !scope.state && i < COUNT_OF(known); i++) {
        if (fnmatch(known[i].pattern, function, FNM_EXTMATCH) == 0) {
            scope.state = known[i].state;
            scope.wait = known[i].wait;
        }
    }
    if (scope.end_ns >= scope.start_ns)
        array_push(&foreign->stacks.scopes, scope);
}

struct open_scope {
    const struct foreign_scope *scope;
    uint32_t stack; /* 0 until it is needed */
};

/* Goes through one thread's time. */
struct sweep {
    ARRAY(struct open_scope) open;
    int64_t now_ns;
    int64_t unsampled_ns; /* since when */
    size_t last_sample;   /* one more than its index in `records`, or 0 */
};

static uint32_t stack_at(struct foreign_stacks *stacks, struct sweep *sweep, size_t depth)
{
    struct open_scope *open = sweep->open.items;
    size_t first = depth;
    while (!open[first].stack && first && open[first - 1].scope->base == open[first].scope->base)
        first--;
    for (size_t at = first; at <= depth; at++) {
        uint32_t parent = at == first ? open[at].scope->base : open[at - 1].stack;
        if (open[at].stack)
            continue;
        open[at].stack = parent;
        if (open[at].scope->frame) {
            struct foreign_frame frame = stacks->frames.items[open[at].scope->frame - 1];
            frame.parent = parent;
            open[at].stack = number_of(stacks, frame);
        }
    }
    return open[depth].stack;
}

static void sample_until(struct foreign *foreign, struct sweep *sweep, int64_t end_ns)
{
    const struct foreign_scope *scope = array_last(&sweep->open)->scope;
    struct record_sample sample = {.start_ns = sweep->unsampled_ns,
                                   .end_ns = end_ns,
                                   .stack =
                                       stack_at(&foreign->stacks, sweep, sweep->open.count - 1),
                                   .thread = scope->thread,
                                   .state = scope->state,
                                   .wait = scope->wait};
    struct record_sample *last =
        sweep->last_sample ? &foreign->records.items[sweep->last_sample - 1].record.as.sample
                           : NULL;
    sweep->unsampled_ns = end_ns;
    if (last && last->stack == sample.stack && last->end_ns == sample.start_ns) {
        last->end_ns = end_ns;
        return;
    }
    foreign_add(foreign, scope->pid, (struct record){.type = RECORD_SAMPLE, .as.sample = sample});
    sweep->last_sample = foreign->records.count;
}

static void advance(struct foreign *foreign, struct sweep *sweep, int64_t to_ns)
{
    while (sweep->open.count) {
        int64_t own_end_ns = array_last(&sweep->open)->scope->end_ns;
        int64_t end_ns = min64(own_end_ns, to_ns);
        if (end_ns / SAMPLE_PERIOD_NS > sweep->now_ns / SAMPLE_PERIOD_NS)
            sample_until(foreign, sweep, end_ns);
        sweep->now_ns = max64(sweep->now_ns, end_ns);
        if (own_end_ns > to_ns)
            return;
        sweep->open.count--;
    }
    if (to_ns - sweep->now_ns > SHORT_BREAK_NS)
        sweep->unsampled_ns = to_ns;
    sweep->now_ns = max64(sweep->now_ns, to_ns);
}

/* A CPU sample, which has no frame of its own, lasts only until whatever comes next. */
static void take_scope(struct foreign *foreign, struct sweep *sweep,
                       const struct foreign_scope *scope)
{
    advance(foreign, sweep, scope->start_ns);
    if (sweep->open.count && !array_last(&sweep->open)->scope->frame)
        sweep->open.count--;
    array_push(&sweep->open, (struct open_scope){.scope = scope});
}

static void take_call(struct foreign *foreign, struct sweep *sweep, struct foreign_call *call)
{
    advance(foreign, sweep, call->start_ns);
    size_t depth = sweep->open.count;
    while (depth && sweep->open.items[depth - 1].scope->is_leaf)
        depth--;
    if (depth && !call->stack)
        call->stack = stack_at(&foreign->stacks, sweep, depth - 1);
    sweep->unsampled_ns = sweep->now_ns = max64(sweep->now_ns, call->end_ns);
}

static int compare_scopes(const void *left, const void *right)
{
    const struct foreign_scope *a = left;
    const struct foreign_scope *b = right;
    int order = compare64(a->start_ns, b->start_ns);
    order = order ? order : compare64(b->end_ns, a->end_ns);
    return order ? order : compare64(a->frame, b->frame);
}

void foreign_stacks_apply(struct foreign *foreign)
{
    struct map threads = {0}; /* those that called CUDA */
    array_each (call, &foreign->calls)
        map_number(&threads, pair_key(call->pid, call->thread));
    struct sweep *sweeps = memory_zeroed(threads.count, sizeof *sweeps);
    array_sort(&foreign->stacks.scopes, compare_scopes);
    size_t next = 0;
    array_each (call, &foreign->calls) {
        for (; next < foreign->stacks.scopes.count &&
               foreign->stacks.scopes.items[next].start_ns <= call->start_ns;
             next++) {
            const struct foreign_scope *scope = &foreign->stacks.scopes.items[next];
            uint32_t thread = map_get(&threads, pair_key(scope->pid, scope->thread));
            if (thread == NONE)
                continue;
            take_scope(foreign, &sweeps[thread], scope);
        }
        take_call(foreign, &sweeps[map_get(&threads, pair_key(call->pid, call->thread))], call);
    }
    for (size_t thread = 0; thread < threads.count; thread++)
        array_free(&sweeps[thread].open);
    free(sweeps);
    map_free(&threads);
}

static struct frame frame_of(const struct foreign *foreign, uint32_t stack)
{
    const struct foreign_frame *row = &foreign->stacks.frames.items[stack - 1];
    const struct intern *texts = &foreign->texts;
    return (struct frame){.function = intern_get(texts, row->function),
                          .file = intern_get(texts, row->file),
                          .module = intern_get(texts, row->module),
                          .shapes = intern_get(texts, row->shapes),
                          .offset = row->offset,
                          .line = row->line,
                          .is_own = row->is_own};
}

/* Returns the number of the innermost frame's record. */
static uint32_t write_frames(struct foreign *foreign, struct writer *writer, uint32_t source,
                             uint32_t stack)
{
    struct foreign_stacks *stacks = &foreign->stacks;
    ARRAY(uint32_t) missing = {0};
    for (; stack && map_get(&stacks->written, pair_key(source, stack)) == NONE;
         stack = stacks->frames.items[stack - 1].parent)
        array_push(&missing, stack);
    uint32_t number = stack ? map_get(&stacks->written, pair_key(source, stack)) : 0;
    for (size_t i = missing.count; i-- > 0;) {
        struct frame frame = frame_of(foreign, missing.items[i]);
        struct record record;
        number = frame_tree_add(&stacks->tree, source, number, &frame, &record);
        map_put(&stacks->written, pair_key(source, missing.items[i]), number);
        if (record.type)
            writer_add(writer, source, &record);
    }
    array_free(&missing);
    return number;
}

/* The site is the user's innermost frame, by way of the outermost operator or else the innermost
 * frame. Where the user has none, that way is the site. */
void foreign_stack_write(struct foreign *foreign, struct writer *writer, uint32_t source,
                         uint32_t stack)
{
    struct foreign_stacks *stacks = &foreign->stacks;
    if (!stack || map_get(&stacks->sites, pair_key(source, stack)) != NONE)
        return;
    map_put(&stacks->sites, pair_key(source, stack), 0);
    uint32_t own = stack;
    uint32_t library = stack;
    for (bool is_operator = true; own && !stacks->frames.items[own - 1].is_own;
         own = stacks->frames.items[own - 1].parent) {
        struct frame frame = frame_of(foreign, own);
        is_operator &= !frame.line && !*frame.module;
        library = is_operator && strstr(frame.function, "::") ? own : library;
    }
    struct frame inner = frame_of(foreign, library);
    struct frame outer = own ? frame_of(foreign, own) : inner;
    struct record_site site = {.stack = stack,
                               .offset = outer.line ? 0 : outer.offset,
                               .line = outer.line,
                               .frame = write_frames(foreign, writer, source, stack)};
    char *text = frames_site_text(&outer, own && own != library ? &inner : &outer, "");
    writer_add(writer, source,
               &(struct record){.type = RECORD_SITE, .as.site = site, .text = text});
    free(text);
}
