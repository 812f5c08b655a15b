/* Mends, in place, what PyTorch's profiler is known to write wrong in JSON. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum repair_kind {
    REPAIR_CONTROL,   /* in a string; it becomes a space */
    REPAIR_BACKSLASH, /* that starts no escape, as in a Windows path; it becomes a slash */
    REPAIR_NUMBER,    /* inf or nan; it becomes an empty string */
    REPAIR_KIND_COUNT,
};

/* A zeroed one is at the start. */
struct json_repair {
    bool in_string;
    uint64_t counts[REPAIR_KIND_COUNT];
};

/* Mends the bytes before `stop`, and a few more to finish a word or an escape, which may reach as
 * far as `end`. Returns where it got to. */
char *json_repair(struct json_repair *repair, char *at, const char *stop, const char *end);
