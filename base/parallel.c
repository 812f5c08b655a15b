#include "base/parallel.h"

#include "base/cores.h"

#include <pthread.h>
#include <stdatomic.h>

struct tasks {
    void (*run)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *work(void *argument)
{
    struct tasks *tasks = argument;
    for (size_t index; (index = tasks->next++) < tasks->count;)
        tasks->run(tasks->context, index);
    return NULL;
}

void parallel_for(size_t count, size_t threads, void (*task)(void *context, size_t index),
                  void *context)
{
    struct tasks tasks = {.run = task, .context = context, .count = count};
    pthread_t others[MOST_PARALLEL - 1];
    size_t started = 0;
    while (started + 1 < threads && started + 1 < count && started + 1 < MOST_PARALLEL &&
           started + 1 < cores_count() && pthread_create(&others[started], NULL, work, &tasks) == 0)
        started++;
    work(&tasks);
    while (started)
        pthread_join(others[--started], NULL);
}
