#include "schema/live_buffers.h"

#include <assert.h>
#include <search.h>

static_assert(offsetof(struct live_buffer, end) == sizeof(uint64_t), "its range comes first");

/* Each is an address and an end. Ranges that overlap count as equal. */
static int compare_ranges(const void *left, const void *right)
{
    const uint64_t *a = left;
    const uint64_t *b = right;
    return a[0] > b[1] - 1 ? 1 : -(b[0] > a[1] - 1);
}

struct live_buffer *live_buffers_find(const struct live_buffers *buffers, uint64_t first,
                                      uint64_t last)
{
    const uint64_t range[] = {first, last + 1};
    struct live_buffer *const *found = tfind(range, &buffers->tree, compare_ranges);
    return found ? *found : NULL;
}

void live_buffers_add(struct live_buffers *buffers, struct live_buffer added)
{
    added.index = buffers->all.count;
    struct live_buffer *buffer = memory_copy(&added, 1, sizeof added);
    array_push(&buffers->all, buffer);
    memory_require(tsearch(buffer, &buffers->tree, compare_ranges));
}

void live_buffers_remove(struct live_buffers *buffers, struct live_buffer *buffer)
{
    struct live_buffer *last = buffers->all.items[--buffers->all.count];
    last->index = buffer->index;
    buffers->all.items[buffer->index] = last;
    tdelete(buffer, &buffers->tree, compare_ranges);
    free(buffer);
}

void live_buffers_free(struct live_buffers *buffers)
{
    tdestroy(buffers->tree, free);
    buffers->tree = NULL;
    array_free(&buffers->all);
}
