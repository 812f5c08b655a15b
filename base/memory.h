/* Allocation for the collector and the CLI, which have nothing useful to do without memory.
 * The agent must never exit, and so never uses these. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Sets what runs when memory is exhausted. The handler must not return. */
void memory_on_exhaustion(void (*handler)(void));

/* Returns `pointer`, or runs the handler if it is NULL. For memory that a library allocated. */
void *memory_require(void *pointer) __attribute__((returns_nonnull));

/* Returns `count` zeroed elements, to be released with free(). */
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

void *memory_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));

void *memory_copy(const void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Whether large blocks are kept for reuse once freed, rather than given back. That pays where the
 * same sizes come again and again, and leaves holes where arrays grow. */
void memory_reuse_large_blocks(bool reuses);

/* Returns to the system what is kept for reuse. */
void memory_give_back(void);

char *text_copy(const char *text) __attribute__((returns_nonnull));

/* Returns a new string, formatted as by printf. */
char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *text_format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* Lengthens a new string, which may move. */
void text_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns a new string: the path as one word that can be pasted into a shell. */
char *text_shell_word(const char *path) __attribute__((returns_nonnull));
