#include "agent/peek.h"

#include <sys/uio.h>
#include <unistd.h>

size_t peek_some(uintptr_t address, void *to, size_t size)
{
    struct iovec local = {to, size};
    struct iovec remote = {(void *)address, size}; /* NOLINT(performance-no-int-to-ptr) */
    ssize_t count = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
    return count > 0 ? (size_t)count : 0;
}

bool peek_through_block(struct peek *peek, uintptr_t address, void *to, size_t size)
{
    uintptr_t block = address - address % PEEK_BLOCK_BYTES;
    if (!block || address - block + size > PEEK_BLOCK_BYTES)
        return peek_some(address, to, size) == size;
    if (block != peek->block)
        peek->block = peek_some(block, peek->bytes, PEEK_BLOCK_BYTES) ? block : 0;
    if (peek->block)
        memcpy(to, peek->bytes + (address - block), size);
    return peek->block;
}
