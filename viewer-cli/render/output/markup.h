/* HTML with names in it, which can never become markup themselves. */
#pragma once

#include "base/array.h"

#include <stdio.h>

/* Each '@' in the markup stands for the next text. */
#define markup_add(file, markup, ...)                                 \
    markup_add_list(file, markup, (const char *const[]){__VA_ARGS__}, \
                    COUNT_OF(((const char *const[]){__VA_ARGS__})))

void markup_add_list(FILE *file, const char *markup, const char *const *texts, size_t count);
