#include "agent/peek.h"

#include "agent/publish.h"
#include "agent/thread_memory.h"

#include <errno.h>
#include <sys/uio.h>

enum {
    PAGE_BYTES = 4096
};

/* The process's own id would not do once its first thread has ended. */
size_t peek_some(uintptr_t address, void *to, size_t size)
{
    int saved_errno = errno;
    struct iovec local = {to, size};
    struct iovec remote = {(void *)address, size}; /* NOLINT(performance-no-int-to-ptr) */
    ssize_t count = process_vm_readv((pid_t)publish_thread(), &local, 1, &remote, 1, 0);
    errno = saved_errno;
    return count > 0 ? (size_t)count : 0;
}

static void find_own_stack(struct thread_stack *stack)
{
    int saved_errno = errno;
    pthread_attr_t attributes;
    void *low;
    size_t size;
    *stack = (struct thread_stack){.was_sought = true};
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        if (pthread_attr_getstack(&attributes, &low, &size) == 0)
            *stack = (struct thread_stack){
                .low = (uintptr_t)low, .high = (uintptr_t)low + size, .was_sought = true};
        pthread_attr_destroy(&attributes);
    }
    errno = saved_errno;
}

/* A coroutine runs on another stack, whose end is not known. */
bool peek_is_on_own_stack(const void *address, size_t size)
{
    struct thread_memory *memory = thread_memory();
    if (!memory)
        return false;
    if (!memory->stack.was_sought)
        find_own_stack(&memory->stack);
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    uintptr_t start = (uintptr_t)address;
    return memory->stack.low <= here && here <= start && start <= memory->stack.high &&
           size <= memory->stack.high - start;
}

/* Not memcpy: in a program built with AddressSanitizer, that would end it at a red zone. */
__attribute__((no_sanitize("address"))) static bool copy_from_own_stack(const volatile char *from,
                                                                        char *to, size_t size)
{
    typedef uint64_t loose_word __attribute__((aligned(1), may_alias));
    if (!peek_is_on_own_stack((const void *)from, size))
        return false;
    size_t at = 0;
    for (; at + sizeof(loose_word) <= size; at += sizeof(loose_word))
        *(loose_word *)(to + at) = *(const volatile loose_word *)(from + at);
    for (; at < size; at++)
        to[at] = from[at];
    return true;
}

bool peek_all(const void *from, void *to, size_t size)
{
    return from &&
           (copy_from_own_stack(from, to, size) || peek_some((uintptr_t)from, to, size) == size);
}

bool peek_near(struct peek *peek, uintptr_t address, void *to, size_t size)
{
    const char *from = (const char *)address; /* NOLINT(performance-no-int-to-ptr) */
    return copy_from_own_stack(from, to, size) || peek_through_block(peek, address, to, size);
}

/* Page by page, since the one after the text's end may be a device's. */
char *peek_text(const char *from, char *to, size_t room)
{
    size_t used = 0;
    for (size_t got = 1; from && got && used + 1 < room && !memchr(to, '\0', used); used += got) {
        uintptr_t at = (uintptr_t)from + used;
        size_t in_page = PAGE_BYTES - at % PAGE_BYTES;
        got = peek_some(at, to + used, in_page < room - 1 - used ? in_page : room - 1 - used);
    }
    to[used] = '\0';
    return to;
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
