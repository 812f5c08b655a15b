/* Preloaded, it fails the allocation that FAIL_ALLOCATION numbers, or the writes from FAIL_WRITE
 * on, and then creates the file that FAIL_MARK names. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *old, size_t size) __asm__("__libc_realloc");

static bool fails(const char *variable, atomic_long *count, bool lasts, int reason)
{
    const char *text = getenv(variable);
    const char *mark = getenv("FAIL_MARK");
    if (!text || !mark)
        return false;
    long beyond = ++*count - strtol(text, NULL, 10);
    if (beyond < 0 || (beyond && !lasts))
        return false;
    close(creat(mark, 0600));
    errno = reason;
    return true;
}

static bool allocation_fails(void)
{
    static atomic_long count;
    return fails("FAIL_ALLOCATION", &count, false, ENOMEM);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved ones */
void *malloc(size_t size)
{
    return allocation_fails() ? NULL : real_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : real_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    return allocation_fails() ? NULL : real_realloc(old, size);
}

/* SQLite writes through this alone. */
ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    static atomic_long count;
    return fails("FAIL_WRITE", &count, true, ENOSPC)
               ? -1
               : syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
