/* A thread that samples what the program's threads do while they are outside CUDA. */
#pragma once

#include <stdbool.h>

/* Does nothing if KAGENT_SAMPLE_PERIOD is 0. It samples only while it is told to watch. */
void sampler_start(void);
void sampler_watch(bool is_on);

/* Returns once its last samples are published. It need not have been started. */
void sampler_stop(void);
