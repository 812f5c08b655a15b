/* When the libraries' loggers are on. A logger is woken by a launch that is not known, and sleeps
 * again once it has told nothing new for a while. Any thread may call these. */
#pragma once

#include "agent/logger.h"

#include <stddef.h>

/* For a new recording. */
void loggers_start(logger_listener *const listeners[LIBRARY_COUNT]);
void loggers_stop(void);

/* Loggers are on only in a window, or while a graph is being captured. */
void loggers_watch(bool is_on);
void loggers_note_capture(bool begins);

/* Takes the logger of a library that has been loaded, and wakes it for the first time. */
void loggers_look(void);

/* Tells apart the times for which a logger is on, and is 0 while it is off. */
unsigned loggers_period(enum library library);

/* Whether the logger is the agent's, and so could describe the library's launches. */
bool loggers_have(enum library library);

/* Asks the library whether a logger that is on is still the agent's. */
bool loggers_confirm(enum library library);

/* Whether waking one of those with a bit in `libraries` could succeed now. */
bool loggers_may_wake(unsigned libraries);

/* Returns whether it was off, and now is on. */
bool loggers_wake(enum library library);

/* Estimates what a message took, from its size and the time since its thread's last CUDA call.
 * Counts that, and returns it. */
int64_t loggers_charge(enum library library, size_t message_bytes, int64_t outside_ns);

/* Those with a bit in `libraries` launch some arithmetic. Only now do their messages count against
 * their patience: the many with which a library plans a new shape lead to news. */
void loggers_note_use(unsigned libraries);

/* The logger has taught something, and so stays on. */
void loggers_note_news(enum library library);

/* Turns off those whose time is up. Call it now and then. */
void loggers_tend(void);

/* Each launch wears their patience down a little. */
void loggers_note_launch(void);
