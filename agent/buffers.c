#include "agent/buffers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_COUNT = 96,
    WARM_BUFFERS = 4,
};

/* Each comes from malloc, because a tool that takes CUPTI over is handed those that are out, and
 * may free them as it would its own. */
static struct {
    uint8_t *_Atomic memory;
    atomic_bool is_out;
} pool[BUFFER_COUNT];

void buffers_prepare(void)
{
    uint8_t *warm[WARM_BUFFERS];
    for (size_t i = 0; i < WARM_BUFFERS; i++)
        warm[i] = buffers_take();
    for (size_t i = 0; i < WARM_BUFFERS; i++)
        buffers_give_back(warm[i]);
}

uint8_t *buffers_take(void)
{
    /* Lowest first, so that the others are never allocated. */
    for (size_t i = 0; i < BUFFER_COUNT; i++) {
        if (atomic_exchange(&pool[i].is_out, true))
            continue;
        uint8_t *memory = pool[i].memory ? pool[i].memory : calloc(1, BUFFER_BYTES);
        pool[i].memory = memory;
        pool[i].is_out = memory != NULL;
        return memory;
    }
    return NULL;
}

void buffers_give_back(uint8_t *buffer)
{
    for (size_t i = 0; buffer && i < BUFFER_COUNT; i++) {
        if (pool[i].memory == buffer) {
            memset(buffer, 0, BUFFER_BYTES);
            pool[i].is_out = false;
            return;
        }
    }
}

bool buffers_are_out(void)
{
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        if (pool[i].is_out)
            return true;
    return false;
}

void buffers_write_off(void)
{
    for (size_t i = 0; i < BUFFER_COUNT; i++) {
        if (pool[i].is_out) {
            pool[i].memory = NULL;
            pool[i].is_out = false;
        }
    }
}
