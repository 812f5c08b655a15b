#include "collector/monitor.h"

#include "base/array.h"
#include "base/clock.h"
#include "collector/nvml.h"

#include <pthread.h>
#include <string.h>

/* A choice. Clocks that were read this much too late say little of the time before. */
#define MOST_DELAY_NS SECOND_NS

enum {
    MOST_GPUS = 64,
    MOST_READY = 4096, /* while the drain waits for a disk */
};

/* A process, which has a bit for each GPU that it uses. */
struct user {
    uint32_t source, pid;
    uint64_t gpus;
    bool is_paused;
};

struct request {
    struct nvml_users users;
    uint8_t uuid[16];
    bool is_mig, is_wanted;
    uint32_t turn; /* counts the changes of `is_wanted`, so that no reading spans a pause */
};

/* The thread's own view of a GPU. */
struct watched {
    struct nvml_gpu gpu;
    bool was_sought, was_found;
    uint32_t turn;
};

struct monitor {
    int64_t period_ns;
    ARRAY(struct user) users;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* guards what follows, and is never held in NVML */
    pthread_cond_t changed;
    struct request requests[MOST_GPUS];
    size_t request_count;
    ARRAY(struct record) ready;
    bool has_news, is_ending;
};

static void offer(struct monitor *monitor, size_t index, uint32_t turn, struct record record)
{
    pthread_mutex_lock(&monitor->lock);
    if (record.type == RECORD_DEVICE_LIMITS ||
        (monitor->requests[index].turn == turn && monitor->ready.count < MOST_READY))
        array_push(&monitor->ready, record);
    pthread_mutex_unlock(&monitor->lock);
}

static void seek(struct monitor *monitor, size_t index, const struct request *request,
                 struct watched *watched)
{
    watched->was_sought = true;
    watched->was_found = nvml_open(&watched->gpu, request->uuid, request->is_mig);
    if (!watched->was_found)
        return;
    struct record record = {.type = RECORD_DEVICE_LIMITS,
                            .as.device_limits = nvml_limits(&watched->gpu)};
    memcpy(record.as.device_limits.uuid, request->uuid, sizeof request->uuid);
    offer(monitor, index, request->turn, record);
}

/* Returns when that GPU is next due. */
static int64_t attend(struct monitor *monitor, size_t index, const struct request *request,
                      struct watched *watched)
{
    if (request->is_wanted && !watched->was_sought)
        seek(monitor, index, request, watched);
    if (!request->is_wanted || !watched->was_found)
        return INT64_MAX;
    bool goes_on = watched->turn == request->turn;
    watched->turn = request->turn;
    if (!goes_on || clock_now_ns() - watched->gpu.since_ns >= monitor->period_ns) {
        struct record record = {.type = RECORD_READING};
        struct record_reading *reading = &record.as.reading;
        bool tells = nvml_read(&watched->gpu, reading);
        memcpy(reading->uuid, request->uuid, sizeof request->uuid);
        if (tells && goes_on &&
            clock_now_ns() - reading->start_ns - monitor->period_ns < MOST_DELAY_NS)
            offer(monitor, index, request->turn, record);
        record = (struct record){.type = RECORD_MEMORY_READING};
        if (nvml_read_memory(&watched->gpu, &request->users, &record.as.memory_reading)) {
            memcpy(record.as.memory_reading.uuid, request->uuid, sizeof request->uuid);
            offer(monitor, index, request->turn, record);
        }
    }
    return watched->gpu.since_ns + monitor->period_ns;
}

/* Copies the requests once one has changed or that time has come. Returns how many; none at the
 * end. */
static size_t await(struct monitor *monitor, int64_t due_ns, struct request *requests)
{
    struct timespec due = {due_ns / SECOND_NS, due_ns % SECOND_NS};
    pthread_mutex_lock(&monitor->lock);
    while (!monitor->has_news && clock_now_ns() < due_ns)
        pthread_cond_timedwait(&monitor->changed, &monitor->lock, &due);
    monitor->has_news = false;
    size_t count = monitor->is_ending ? 0 : monitor->request_count;
    memcpy(requests, monitor->requests, count * sizeof *requests);
    pthread_mutex_unlock(&monitor->lock);
    return count;
}

static void *watch_all(void *argument)
{
    struct monitor *monitor = argument;
    struct request requests[MOST_GPUS];
    struct watched watched[MOST_GPUS] = {0};
    if (!nvml_load())
        return NULL;
    int64_t due_ns = 0;
    for (size_t count; (count = await(monitor, due_ns, requests));) {
        due_ns = INT64_MAX;
        for (size_t index = 0; index < count; index++)
            due_ns = min64(due_ns, attend(monitor, index, &requests[index], &watched[index]));
    }
    for (size_t index = 0; index < MOST_GPUS; index++)
        nvml_close(&watched[index].gpu);
    return NULL;
}

struct monitor *monitor_create(int64_t period_ns)
{
    struct monitor *monitor = memory_zeroed(1, sizeof *monitor);
    monitor->period_ns = period_ns;
    pthread_mutex_init(&monitor->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monitor->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return monitor;
}

static struct user *user_of(struct monitor *monitor, uint32_t source)
{
    array_each (user, &monitor->users)
        if (user->source == source)
            return user;
    array_push(&monitor->users, (struct user){.source = source});
    return array_last(&monitor->users);
}

/* Returns none if there is no room for it. */
static uint64_t bit_of(struct monitor *monitor, const struct record_device *device)
{
    size_t index = 0;
    while (index < monitor->request_count &&
           memcmp(monitor->requests[index].uuid, device->uuid, sizeof device->uuid) != 0)
        index++;
    if (index == MOST_GPUS)
        return 0;
    monitor->request_count += index == monitor->request_count;
    memcpy(monitor->requests[index].uuid, device->uuid, sizeof device->uuid);
    monitor->requests[index].is_mig = device->flags & DEVICE_MIG;
    return UINT64_C(1) << index;
}

static void list_users(const struct monitor *monitor, size_t index, struct nvml_users *users)
{
    users->count = 0;
    array_each (user, &monitor->users)
        if (user->gpus >> index & 1 && users->count++ < COUNT_OF(users->pids))
            users->pids[users->count - 1] = user->pid;
}

/* Returns whether any GPU is wanted. */
static bool renew_requests(struct monitor *monitor)
{
    uint64_t wanted = 0;
    array_each (user, &monitor->users)
        wanted |= user->is_paused ? 0 : user->gpus;
    for (size_t index = 0; index < monitor->request_count; index++) {
        struct request *request = &monitor->requests[index];
        bool is_wanted = wanted >> index & 1;
        request->turn += request->is_wanted != is_wanted;
        request->is_wanted = is_wanted;
        list_users(monitor, index, &request->users);
    }
    monitor->has_news = true;
    pthread_cond_signal(&monitor->changed);
    return wanted;
}

void monitor_note(struct monitor *monitor, uint32_t source, const struct record *record)
{
    if (!monitor->period_ns || (record->type != RECORD_DEVICE && record->type != RECORD_WINDOW &&
                                record->type != RECORD_END && record->type != RECORD_PROCESS))
        return;
    struct user *user = user_of(monitor, source);
    pthread_mutex_lock(&monitor->lock);
    if (record->type == RECORD_PROCESS)
        user->pid = record->as.process.pid;
    else if (record->type == RECORD_DEVICE)
        user->gpus |= bit_of(monitor, &record->as.device);
    else if (record->type == RECORD_WINDOW)
        user->is_paused = !record->as.window.is_open;
    else
        *user = monitor->users.items[--monitor->users.count];
    bool is_needed = renew_requests(monitor);
    pthread_mutex_unlock(&monitor->lock);
    if (is_needed && !monitor->has_thread)
        monitor->has_thread = pthread_create(&monitor->thread, NULL, watch_all, monitor) == 0;
}

void monitor_collect(struct monitor *monitor, record_visitor *visit, void *context)
{
    pthread_mutex_lock(&monitor->lock);
    array_each (record, &monitor->ready)
        visit(context, 0, record);
    monitor->ready.count = 0;
    pthread_mutex_unlock(&monitor->lock);
}

bool monitor_finish(struct monitor *monitor, int64_t patience_ns)
{
    pthread_mutex_lock(&monitor->lock);
    monitor->is_ending = monitor->has_news = true;
    pthread_cond_signal(&monitor->changed);
    pthread_mutex_unlock(&monitor->lock);
    int64_t due_ns = clock_read_ns(CLOCK_REALTIME) + patience_ns;
    struct timespec due = {due_ns / SECOND_NS, due_ns % SECOND_NS};
    if (monitor->has_thread && pthread_timedjoin_np(monitor->thread, NULL, &due) != 0)
        return false;
    array_free(&monitor->users);
    array_free(&monitor->ready);
    free(monitor);
    return true;
}
