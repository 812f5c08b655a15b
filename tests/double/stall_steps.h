/* Steps that give kernels a length, and samples. Each reads a file in the working directory. */
#pragma once

/* launches.txt has lines of SYMBOL BLOCKS THREADS MICROSECONDS STREAM. They run in turn, that many
 * times over. */
void stall_steps_launch(long rounds);

/* samples.txt has lines of SYMBOL OFFSET STATE SAMPLES IDLE_SAMPLES. */
void stall_steps_sample(long times);
