/* Reading the text that libraries log. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reads digits, and moves `at` past them. Fails without any, or with more than a size can have. */
static inline bool log_text_take_number(const char **at, uint64_t *number)
{
    enum {
        MOST_DIGITS = 15
    };
    size_t digits = strspn(*at, "0123456789");
    *number = 0;
    for (size_t i = 0; i < digits && digits <= MOST_DIGITS; i++)
        *number = *number * 10 + (uint64_t)((*at)[i] - '0');
    *at += digits;
    return digits && digits <= MOST_DIGITS;
}
