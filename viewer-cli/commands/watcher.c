#include "viewer-cli/commands/watcher.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#define VARIABLE "KTRACE_WATCHER"

static int descriptor = -1;

void watcher_start(void)
{
    const char *number = getenv(VARIABLE);
    if (!number)
        return;
    descriptor = (int)strtol(number, NULL, 10);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    unsetenv(VARIABLE);
}

bool watcher_tell(const char *line)
{
    return descriptor >= 0 && dprintf(descriptor, "%s\n", line) > 0;
}

int watcher_finish(int status)
{
    char line[sizeof "-2147483648"];
    snprintf(line, sizeof line, "%d", status);
    watcher_tell(line);
    return status;
}
