/* Whether any thread is capturing a stream. Some of the driver's and CUPTI's calls would break that
 * capture. Any thread may call these. */
#pragma once

#include <stdbool.h>

/* For a new recording, and at its end. A late one may have missed the beginning of a capture. */
void captures_reset(bool is_late);

void captures_note_begin(void);
void captures_note_end(void);

/* The calling thread has made a graph's node. Call it also once the callbacks are on. */
void captures_note_node(void);

/* Of those that were seen to begin. */
bool captures_are_open(void);

/* Also true for a while after a node that belongs to none of those. */
bool captures_may_be_open(void);
