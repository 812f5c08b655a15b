#include "agent/thread_memory.h"

#include <errno.h>
#include <stdlib.h>

static pthread_key_t own_key;
static bool has_key;

/* The thread that forks goes on in the child under another id. */
static void forget_id(void)
{
    struct thread_memory *memory = pthread_getspecific(own_key);
    if (memory)
        memory->id = 0;
}

__attribute__((constructor)) static void create_key(void)
{
    has_key = pthread_key_create(&own_key, free) == 0;
    if (has_key)
        pthread_atfork(NULL, NULL, forget_id);
}

void *thread_memory_under(pthread_key_t key, size_t size)
{
    void *memory = pthread_getspecific(key);
    if (memory)
        return memory;
    int saved_errno = errno;
    memory = calloc(1, size);
    if (memory && pthread_setspecific(key, memory) != 0) {
        free(memory);
        memory = NULL;
    }
    errno = saved_errno;
    return memory;
}

struct thread_memory *thread_memory(void)
{
    return has_key ? thread_memory_under(own_key, sizeof(struct thread_memory)) : NULL;
}
