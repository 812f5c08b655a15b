#include "tests/double/playback.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/intern.h"
#include "schema/polling.h"
#include "schema/record_stream.h"
#include "tests/double/double.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cuda.h>
#include <nvtx3/nvToolsExt.h>

#define POLL_PERIOD_NS (POLL_GAP_NS / 2)

enum {
    MAX_THREADS = 64
};

struct actor {
    uint32_t thread;
    sem_t go;
    const struct record *record;
};

static struct {
    ARRAY(struct record) records;
    struct intern texts;
    struct map kernel_names;   /* number -> text */
    struct map functions;      /* text -> record */
    struct map launched_names; /* correlation -> number */
    int64_t start_ns, end_ns, offset_ns;
    uint32_t last_correlation, correlation_offset;
    const struct record *first_edge; /* of those that the coming call makes */

    struct map threads; /* recorded id -> actor; the first is the main thread */
    struct actor actors[MAX_THREADS];
    sem_t done;
} play;

static _Thread_local int64_t shown_ns; /* 0 for the real time */

/* Takes libc's place for the agent too. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC || !shown_ns)
        return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){shown_ns / SECOND_NS, shown_ns % SECOND_NS};
    return 0;
}

static void show(int64_t recorded_ns)
{
    shown_ns = recorded_ns + play.offset_ns;
}

static void restore_setting(const char *setting)
{
    char *name = text_format("%.*s", (int)strcspn(setting, "="), setting);
    setenv(name, setting + strlen(name) + 1, 1);
    free(name);
}

static void keep(void *unused, uint32_t source, const struct record *borrowed)
{
    (void)unused, (void)source;
    struct record record = *borrowed;
    uint32_t text = intern_text(&play.texts, record.text ? record.text : "", NULL);
    record.text = intern_get(&play.texts, text);
    if (record.type == RECORD_PROCESS)
        play.start_ns = record.as.process.start_ns;
    else if (record.type == RECORD_END)
        play.end_ns = record.as.end.end_ns;
    else if (record.type == RECORD_SETTING)
        restore_setting(record.text);
    else if (record.type == RECORD_CALL_NAME)
        cupti_name_call(record.as.name.name, record.text);
    else if (record.type == RECORD_KERNEL_NAME)
        map_put(&play.kernel_names, record.as.name.name, text);
    else if (record.type == RECORD_FUNCTION)
        map_put(&play.functions, text, (uint32_t)play.records.count);
    else if (record.type == RECORD_KERNEL)
        map_put(&play.launched_names, record.as.kernel.op.correlation, record.as.kernel.name);
    else if (record.type == RECORD_CALL && record.as.call.correlation > play.last_correlation)
        play.last_correlation = record.as.call.correlation;
    array_push(&play.records, record);
}

bool playback_load(const char *path)
{
    struct error error;
    return record_stream_read(path, keep, NULL, &error);
}

static const struct record *function_launched_by(uint32_t correlation)
{
    uint32_t text = map_get(&play.kernel_names, map_get(&play.launched_names, correlation));
    uint32_t index = map_get(&play.functions, text);
    return index == NONE ? NULL : &play.records.items[index];
}

static void make_call(struct record_call call, int64_t start_ns, int64_t end_ns)
{
    const struct record *function = function_launched_by(call.correlation);
    call.correlation += play.correlation_offset;
    show(start_ns);
    cupti_enter_call(&call, function);
    for (; play.first_edge && play.first_edge->type == RECORD_GRAPH_EDGE; play.first_edge++)
        cupti_add_edge(&play.first_edge->as.graph_edge);
    play.first_edge = NULL;
    show(end_ns);
    cupti_leave_call(&call, function);
}

static void play_call(const struct record_call *call)
{
    int64_t at_ns = call->start_ns;
    if (call->flags & CALL_POLLED) {
        struct record_call miss = *call;
        miss.result = CALL_NOT_READY;
        for (make_call(miss, at_ns, at_ns); at_ns < call->end_ns; at_ns += POLL_PERIOD_NS)
            make_call(miss, at_ns, at_ns);
        at_ns = call->end_ns;
    }
    make_call(*call, at_ns, call->end_ns);
}

static void play_range(const struct record *record)
{
    const struct record_range *range = &record->as.range;
    show(range->start_ns);
    nvtxRangeId_t id = range->end_thread ? nvtxRangeStartA(record->text) : 0;
    if (!range->end_thread)
        nvtxRangePushA(record->text);
    show(range->end_ns);
    if (range->end_thread)
        nvtxRangeEnd(id);
    else
        nvtxRangePop();
}

static void perform(const struct record *record)
{
    if (record->type == RECORD_CALL)
        play_call(&record->as.call);
    else
        play_range(record);
    shown_ns = 0;
}

static void *act(void *argument)
{
    struct actor *actor = argument;
    actor->thread = (uint32_t)syscall(SYS_gettid);
    for (;;) {
        sem_post(&play.done);
        sem_wait(&actor->go);
        perform(actor->record);
    }
    return NULL;
}

static struct actor *actor_for(uint32_t recorded_thread)
{
    struct actor *actor = &play.actors[map_number(&play.threads, recorded_thread) % MAX_THREADS];
    if (actor == play.actors) {
        actor->thread = (uint32_t)getpid();
    } else if (!actor->thread) {
        pthread_t thread;
        sem_init(&actor->go, 0, 0);
        pthread_create(&thread, NULL, act, actor);
        sem_wait(&play.done);
    }
    return actor;
}

static void perform_on(uint32_t recorded_thread, const struct record *record)
{
    struct actor *actor = actor_for(recorded_thread);
    if (actor == play.actors) {
        perform(record);
        return;
    }
    actor->record = record;
    sem_post(&actor->go);
    sem_wait(&play.done);
}

static void add_activity(struct record record)
{
    const char *name = NULL;
    if (record.type == RECORD_KERNEL)
        name = intern_get(&play.texts, map_get(&play.kernel_names, record.as.kernel.name));
    if (record.type == RECORD_KERNEL || record.type == RECORD_COPY || record.type == RECORD_FILL) {
        struct record_op *op = &record.as.transfer.op;
        op->start_ns += play.offset_ns;
        op->end_ns += play.offset_ns;
        op->correlation += play.correlation_offset;
    } else if (record.type == RECORD_OVERHEAD) {
        struct record_overhead *overhead = &record.as.overhead;
        overhead->start_ns += play.offset_ns;
        overhead->end_ns += play.offset_ns;
        overhead->thread = overhead->thread ? actor_for(overhead->thread)->thread : 0;
    }
    cupti_add_activity(&record, name);
}

bool playback_start(void)
{
    sem_init(&play.done, 0, 0);
    play.offset_ns = clock_now_ns() - play.start_ns;
    show(play.start_ns);
    bool ok = cuInit(0) == CUDA_SUCCESS;
    shown_ns = 0;
    return ok;
}

void playback_run(void)
{
    array_each (record, &play.records) {
        if (record->type == RECORD_DEVICE) {
            driver_set_device(record);
            cupti_create_context();
        } else if (record->type == RECORD_CALL) {
            perform_on(record->as.call.thread, record);
        } else if (record->type == RECORD_GRAPH_EDGE) {
            play.first_edge = play.first_edge ? play.first_edge : record;
        } else if (record->type == RECORD_RANGE) {
            perform_on(record->as.range.thread, record);
        } else {
            add_activity(*record);
        }
    }
    play.offset_ns += play.end_ns - play.start_ns;
    play.correlation_offset += play.last_correlation;
}
