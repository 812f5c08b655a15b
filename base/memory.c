#include "base/memory.h"

#include "base/shell.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE_BYTES = 4096,
    LARGE_BYTES = 2 << 20,
};

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

void *memory_require(void *pointer)
{
    if (pointer)
        return pointer;
    if (exhaustion_handler)
        exhaustion_handler();
    fputs("out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

/* Faulting in a long trace's arrays page by page takes a sixth of the time of its analysis. */
static void *in_huge_pages(void *memory, size_t bytes)
{
    size_t offset = (uintptr_t)memory % PAGE_BYTES;
    if (bytes >= LARGE_BYTES)
        madvise((char *)memory - offset, bytes + offset, MADV_HUGEPAGE);
    return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
    return in_huge_pages(memory_require(calloc(count ? count : 1, size)), count * size);
}

void *memory_resize(void *old, size_t count, size_t size)
{
    return in_huge_pages(memory_require(reallocarray(old, count ? count : 1, size)), count * size);
}

void *memory_copy(const void *items, size_t count, size_t size)
{
    void *copy = memory_resize(NULL, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void memory_reuse_large_blocks(bool reuses)
{
    mallopt(M_MMAP_THRESHOLD, reuses ? 32 << 20 : 1 << 20);
    mallopt(M_TRIM_THRESHOLD, reuses ? INT32_MAX : 1 << 20);
}

void memory_give_back(void)
{
    malloc_trim(0);
}

char *text_copy(const char *text)
{
    return memory_require(strdup(text));
}

char *text_format_list(const char *format, va_list arguments)
{
    char *text;
    return memory_require(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *tail = text_format_list(format, arguments);
    va_end(arguments);
    char *longer = text_format("%s%s", *text, tail);
    free(*text);
    free(tail);
    *text = longer;
}

char *text_shell_word(const char *path)
{
    const char *quote = path[strspn(path, SHELL_PLAIN)] ? "'" : "";
    char *word = memory_zeroed(4 * strlen(path) + sizeof "'./'", 1);
    char *end = stpcpy(stpcpy(word, quote), *path == '-' ? "./" : "");
    for (; *path; path++)
        end = *path == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, path, 1);
    stpcpy(end, quote);
    return word;
}
