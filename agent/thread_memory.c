#include "agent/thread_memory.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_key_t key;
static bool has_key;

__attribute__((constructor)) static void create_key(void)
{
    has_key = pthread_key_create(&key, free) == 0;
}

struct thread_memory *thread_memory(void)
{
    struct thread_memory *memory = has_key ? pthread_getspecific(key) : NULL;
    if (memory || !has_key)
        return memory;
    memory = calloc(1, sizeof *memory);
    if (memory && pthread_setspecific(key, memory) == 0)
        return memory;
    free(memory);
    return NULL;
}
