#include "agent/buffers.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum {
    BUFFER_COUNT = 128,
    WARM_BUFFERS = 4,
};

static uint8_t *pool;
static atomic_bool is_out[BUFFER_COUNT];

bool buffers_create(struct error *error)
{
    void *memory = mmap(NULL, BUFFER_COUNT * BUFFER_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return fail(error, "cannot allocate activity buffers: %s", strerror(errno));
    pool = memset(memory, 0, WARM_BUFFERS * BUFFER_BYTES);
    return true;
}

uint8_t *buffers_take(void)
{
    /* Lowest first, so that the pages of the others are never touched. */
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        if (!atomic_exchange(&is_out[i], true))
            return pool + i * BUFFER_BYTES;
    return NULL;
}

void buffers_give_back(uint8_t *buffer)
{
    size_t index = ((uintptr_t)buffer - (uintptr_t)pool) / BUFFER_BYTES;
    if (index >= BUFFER_COUNT)
        return;
    memset(buffer, 0, BUFFER_BYTES);
    atomic_store(&is_out[index], false);
}
