#include "agent/library_calls.h"

#include "agent/cublas_log.h"
#include "agent/cudnn_log.h"
#include "agent/identities.h"
#include "agent/loggers.h"
#include "agent/seen.h"
#include "agent/thread_memory.h"
#include "agent/works.h"
#include "base/clock.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MOST_PARTS = 256 /* a convolution may launch a kernel for each of its groups */
};

/* A kernel that does some of a call's arithmetic. */
struct part {
    struct launch_name name;
    uint64_t identity, blocks;
};

struct call {
    unsigned period; /* of its logger; 0 if no call is open */
    enum library library;
    bool has_graph;
    struct logged_product logged; /* cuDNN gives no inputs, and may give no work */
    unsigned part_count;
    struct part parts[MOST_PARTS];
};

struct listening {
    unsigned heard[LIBRARY_COUNT]; /* the period of the last call that each logger told of */
    bool hears_ends;               /* this cuDNN logs where its calls end */
    /* cuDNN calls cuBLASLt, and it is the outer call that counts. */
    struct call calls[LIBRARY_COUNT];
};

static pthread_key_t listening_key;
static bool has_key;

__attribute__((constructor)) static void create_key(void)
{
    has_key = pthread_key_create(&listening_key, free) == 0;
}

/* NULL for a thread that has heard nothing. */
static struct listening *own_listening(void)
{
    return has_key ? pthread_getspecific(listening_key) : NULL;
}

/* With its logger off in between, a call could be taken for the next. */
static bool is_open(const struct call *call)
{
    return call->period && call->period == loggers_period(call->library);
}

/* A launch that was logged does not depend on its identity being unambiguous. */
static void note_exactly(struct launch_name name, const struct work *work)
{
    uint64_t identity = works_identity(work_hash(0, work, sizeof *work));
    works_learn(identity, work);
    launch_notes_put(name, identity);
}

static void end_call(struct call *call)
{
    unsigned count = call->part_count < MOST_PARTS ? call->part_count : MOST_PARTS;
    bool has_work = call->logged.work.sizes.kind && count == call->part_count;
    uint64_t all_blocks = 0;
    for (unsigned i = 0; i < count; i++)
        all_blocks += call->parts[i].blocks;
    for (unsigned i = 0; i < count && is_open(call); i++) {
        const struct part *part = &call->parts[i];
        struct work share = work_share(&call->logged.work, part->blocks, all_blocks, count);
        if (has_work)
            note_exactly(part->name, &share);
        if (works_learn(part->identity, has_work ? &share : NULL) && has_work)
            loggers_note_news(call->library);
    }
    call->period = call->part_count = 0;
}

static void begin_call(struct listening *listening, enum library library,
                       const struct logged_product *logged)
{
    struct call *call = &listening->calls[library];
    end_call(call);
    call->period = listening->heard[library] = loggers_period(library);
    call->library = library;
    call->logged = *logged;
}

/* Returns NULL if there is no need to listen, or no memory. */
static struct listening *hear(enum library library)
{
    return has_key && loggers_period(library)
               ? thread_memory_under(listening_key, sizeof(struct listening))
               : NULL;
}

/* The time of logging is the agent's, not the program's. */
static void charge(enum library library, size_t message_bytes)
{
    struct thread_memory *memory = thread_memory();
    int64_t cost_ns = loggers_charge(library, message_bytes,
                                     memory ? clock_now_ns() - memory->calls.last_end_ns : 0);
    if (memory)
        memory->calls.tracer_ns += cost_ns;
}

static void on_cublas_line(const char *function, const char *line)
{
    int saved_errno = errno;
    struct listening *listening = hear(LIBRARY_CUBLAS);
    if (listening) {
        struct logged_product product;
        if (!cublas_log_read(function, line, &product))
            product = (struct logged_product){0};
        begin_call(listening, LIBRARY_CUBLAS, &product);
        charge(LIBRARY_CUBLAS, strlen(line));
    }
    errno = saved_errno;
}

static void follow_cudnn(struct listening *listening, const struct cudnn_message *message)
{
    struct call *call = &listening->calls[LIBRARY_CUDNN];
    struct record_work *sizes = &call->logged.work.sizes;
    bool repeats = message->event == CUDNN_EVENT_REPEATS && is_open(call) &&
                   (call->has_graph || !call->part_count);
    if (message->event == CUDNN_EVENT_ENDS) {
        listening->hears_ends |= call->has_graph;
        end_call(call);
    } else if (repeats && (call->has_graph || !message->work.sizes.kind)) {
        /* A call of the older API shows its engine only here, at times without its sizes. */
        if (sizes->type == NUMBER_FP32 && message->may_round)
            sizes->type = NUMBER_TF32;
    } else if (message->event != CUDNN_EVENT_NONE) {
        begin_call(
            listening, LIBRARY_CUDNN,
            &(struct logged_product){.work = message->work, .signature = message->signature});
        call->has_graph = message->has_graph;
    }
}

static void on_cudnn_message(const char *function, const char *lines)
{
    (void)function;
    int saved_errno = errno;
    struct listening *listening = hear(LIBRARY_CUDNN);
    if (listening) {
        struct cudnn_message message;
        cudnn_log_read(lines, &message);
        follow_cudnn(listening, &message);
        charge(LIBRARY_CUDNN, message.bytes);
    }
    errno = saved_errno;
}

logger_listener *const library_calls_listeners[LIBRARY_COUNT] = {
    [LIBRARY_CUBLAS] = on_cublas_line, [LIBRARY_CUDNN] = on_cudnn_message};

/* Not every entry to cuBLASLt is logged, so the last line need not be about this launch. */
static bool names_input(const struct logged_product *product, const struct argument_copy *copy)
{
    for (uint32_t i = 0; i < argument_words(copy); i++)
        for (size_t j = 0; j < sizeof product->inputs / sizeof *product->inputs; j++)
            if (copy->words[i] - product->inputs[j].address < product->inputs[j].bytes)
                return true;
    return false;
}

/* Once the program has taken the logger, its next calls come unannounced. */
static bool goes_on(struct call *call, bool will_hear_end)
{
    if (is_open(call) && call->part_count && !will_hear_end && !loggers_confirm(call->library))
        call->period = 0;
    return is_open(call);
}

static void add_part(struct call *call, const struct library_launch *launch, bool will_hear_end)
{
    const struct argument_copy *copy = launch->copy;
    bool has_work = call->logged.work.sizes.kind;
    if (!call->part_count && has_work)
        identities_compare(launch->kernel, call->logged.signature, copy, &call->logged.work.sizes);
    struct part part = {.name = launch->name,
                        .identity = identities_of(launch->kernel, copy),
                        .blocks = (uint64_t)copy->grid[0] * copy->grid[1] * copy->grid[2]};
    if (has_work && !works_know(part.identity))
        loggers_note_news(call->library);
    if (call->part_count < MOST_PARTS)
        call->parts[call->part_count] = part;
    call->part_count++;
    /* Nothing may ever show the end of a program's last call, and most calls have one part. */
    if (call->part_count == 1 && has_work && !will_hear_end)
        note_exactly(part.name, &call->logged.work);
    else
        launch_notes_put(part.name, has_work ? part.identity : 0);
    if (call->part_count == 2)
        launch_notes_put(call->parts[0].name, has_work ? call->parts[0].identity : 0);
}

static enum launch_owner owner_of(const struct call *call)
{
    return call->logged.work.sizes.kind ? CALL_WITH_WORK : CALL_WITHOUT_WORK;
}

enum launch_owner library_calls_take(const struct library_launch *launch)
{
    struct listening *listening = own_listening();
    if (!listening)
        return NO_CALL;
    struct call *outer = &listening->calls[LIBRARY_CUDNN];
    struct call *product = &listening->calls[LIBRARY_CUBLAS];
    if (launch->libraries >> LIBRARY_CUDNN & 1 && loggers_have(LIBRARY_CUDNN)) {
        bool will_hear_end = listening->hears_ends && outer->has_graph;
        if (!goes_on(outer, will_hear_end))
            return NO_CALL;
        add_part(outer, launch, will_hear_end);
        return owner_of(outer);
    }
    end_call(outer);
    bool belongs = launch->libraries >> LIBRARY_CUBLAS & 1 &&
                   names_input(&product->logged, launch->copy) && goes_on(product, false);
    if (belongs)
        add_part(product, launch, false);
    else
        end_call(product);
    return belongs ? owner_of(product) : NO_CALL;
}

bool library_calls_were_heard(enum library library)
{
    const struct listening *listening = own_listening();
    unsigned period = loggers_period(library);
    return listening && period && listening->heard[library] == period;
}

void library_calls_end_product(void)
{
    struct listening *listening = loggers_period(LIBRARY_CUBLAS) ? own_listening() : NULL;
    if (listening && listening->calls[LIBRARY_CUBLAS].part_count)
        end_call(&listening->calls[LIBRARY_CUBLAS]);
}

void library_calls_note_winograd(void)
{
    struct listening *listening = loggers_period(LIBRARY_CUDNN) ? own_listening() : NULL;
    struct call *call = listening ? &listening->calls[LIBRARY_CUDNN] : NULL;
    if (call && is_open(call) && !call->part_count && !strstr(call->logged.work.detail, "winograd"))
        detail_add(&call->logged.work, "winograd");
}
