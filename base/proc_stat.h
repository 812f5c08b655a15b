/* The numbers in /proc/PID/stat. Needs only libc, so the agent shares it. */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As proc(5) numbers them. */
enum stat_field {
    STAT_START_TIME = 22,
    STAT_EXIT_CODE = 52,
};

/* Returns -1 if it cannot be read. */
static inline int64_t proc_stat_field(int pid, enum stat_field field)
{
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int descriptor = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, sizeof text - 1);
    if (descriptor >= 0)
        close(descriptor);
    text[length > 0 ? length : 0] = '\0';
    /* The second field is a name, which may hold spaces. */
    const char *at = strrchr(text, ')');
    for (unsigned passed = 2; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : -1;
}
