/* The process's one ring, as the recording code sees it. */
#pragma once

#include "transport/ring.h"

/* Starts publishing to `ring`, or stops for NULL. Threads may still write to the one before for a
 * moment. */
void publish_to(struct ring *ring);

bool publish_is_on(void);

enum window_state {
    WINDOW_CLOSED,
    WINDOW_RESTING, /* closed until the next burst */
    WINDOW_OPEN,
};

/* Opens or closes a window, and publishes that. */
void publish_window(enum window_state state);

/* Whether something that began then, and ends now, may touch a window. */
bool publish_covers(int64_t start_ns);

/* Returns false if recording is off or the record was dropped. Any thread may call these. */
bool publish(const struct record *record);
void publish_health(enum health_kind kind, uint64_t count, const char *detail);

/* Waits a moment, if need be, until the ring is at most half full. Returns whether it is. For what
 * is large and can do without: the program's own records must not be dropped for it. */
bool publish_await_room(void);

/* The calling thread's id, as the kernel and CUPTI number it. */
uint32_t publish_thread(void);

/* The time of the first call to this function: the process's start, as far as the agent saw. */
int64_t publish_start_ns(void);

/* For a forked child, whose ring is its parent's. */
void publish_forget(void);
