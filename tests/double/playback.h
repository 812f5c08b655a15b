/* Plays one process's recording to the stand-ins: each call on a thread of its own thread's, and on
 * a clock that shows the recorded time. */
#pragma once

#include <stdbool.h>

/* Also restores the recorded CUDA settings. */
bool playback_load(const char *path);

/* Initializes the driver, which loads an injected library. */
bool playback_start(void);

/* Plays it all once. Each time follows the one before. */
void playback_run(void);
