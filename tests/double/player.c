/* A recorded CUDA program, for machines without a GPU: player RECORDING STEP... */
#include "base/array.h"
#include "tests/double/playback.h"
#include "tests/double/steps.h"

#include <stdio.h>

static void initialize(long unused)
{
    (void)unused;
    setenv("KAGENT_SAMPLE_PERIOD", "0",
           1); /* its calls have the recorded times, and not the real ones */
    if (!playback_start())
        exit(EXIT_FAILURE);
}

static void play(long times)
{
    for (long time = 0; time < times; time++)
        playback_run();
    puts("played");
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {{"init", initialize}, {"play", play}};
    return argc > 1 && playback_load(argv[1]) ? steps_take(argv + 2, steps, COUNT_OF(steps))
                                              : EXIT_USAGE;
}
