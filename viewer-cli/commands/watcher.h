/* Tells the Python module how a command is going, in lines on the descriptor that KTRACE_WATCHER
 * names. The last is the exit status, which a process that ignores SIGCHLD cannot get otherwise. */
#pragma once

#include <stdbool.h>

/* Takes the descriptor and the variable, so that no child gets them. */
void watcher_start(void);

/* Returns whether there is a watcher. */
bool watcher_tell(const char *line);

/* Returns `status`. */
int watcher_finish(int status);
