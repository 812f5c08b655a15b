/* The buffers of one process that have not been freed. They never overlap. Each operation takes
 * logarithmic time, in whatever order the addresses come. */
#pragma once

#include "base/array.h"
#include "schema/record.h"

#include <stdbool.h>

struct live_buffer {
    uint64_t address, end;
    uint32_t id;
    enum buffer_kind kind;
    bool holds_addresses;
    bool is_exposed;  /* its bytes may have other addresses, or other users */
    uint32_t stream;  /* in which a pool allocated it, or 0 */
    uint32_t context; /* that takes it along when it is destroyed, or 0 */

    /* Its uses so far. */
    int64_t first_use_ns, last_use_ns;
    bool was_used, was_argument, is_output, has_inner_pointer, is_sliced;
    bool has_unstored_use;

    size_t index; /* in the list of them all */
};

/* Zeroed, it is empty. */
struct live_buffers {
    void *tree;
    ARRAY(struct live_buffer *) all; /* in no order */
};

/* Returns one that has some byte from `first` to `last`, or NULL. */
struct live_buffer *live_buffers_find(const struct live_buffers *buffers, uint64_t first,
                                      uint64_t last);

/* Its range must be free, and not empty. */
void live_buffers_add(struct live_buffers *buffers, struct live_buffer added);

void live_buffers_remove(struct live_buffers *buffers, struct live_buffer *buffer);
void live_buffers_free(struct live_buffers *buffers);
