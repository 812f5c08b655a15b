/* The agent's few words to the user. */
#pragma once

/* Notes which file stderr is now. */
void say_remember_stderr(void);

/* Writes "ktrace: ..." as one line. Stays silent if the program has since put a file of its own
 * on descriptor 2, and never raises SIGPIPE. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
