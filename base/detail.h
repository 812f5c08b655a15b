/* The detail of a kernel's work, such as "3x3, stride 2, dgrad". The agent and the importers write
 * it alike. The macros take any struct with an array `detail`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Appends one item, after a comma. An item that does not fit is left out. */
__attribute__((format(printf, 3, 4))) void detail_append(char *detail, size_t room,
                                                         const char *format, ...);

/* Appends "3x3". With a label, sizes that are all the same come once, and not at all if they are 1.
 */
void detail_append_sizes(char *detail, size_t room, const char *label, const int64_t *sizes,
                         int count);

#define detail_add(work, ...) detail_append((work)->detail, sizeof(work)->detail, __VA_ARGS__)
#define detail_add_sizes(work, label, sizes, count) \
    detail_append_sizes((work)->detail, sizeof(work)->detail, label, sizes, count)
