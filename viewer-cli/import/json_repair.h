/* Mends, in place, what profilers and editors get wrong in JSON: control characters and bad escapes
 * in strings, NaN and inf, and a comma before a closing bracket. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A zeroed one is at the start. */
struct json_repair {
    bool in_string, in_bad_number;
};

/* Returns how many of the bytes are ready. The rest must come again, in front of the next ones;
 * with `is_last`, there is no rest. */
size_t json_repair(struct json_repair *repair, char *bytes, size_t size, bool is_last);
