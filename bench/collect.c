/* collect KCOLLECT TRACE LAUNCHES STREAMS SITES [PATTERN]: feeds a made-up program to the real
 * collector as fast as that takes it, and prints the seconds. */
#include "base/clock.h"
#include "bench/workload.h"
#include "transport/launch.h"

#include <stdio.h>
#include <stdlib.h>

#define RING_BYTES ((size_t)32 << 20)

static void publish(void *context, const struct record *record)
{
    struct ring *ring = context;
    while (ring->reserved - ring->consumed > RING_BYTES / 2)
        clock_sleep(MILLISECOND_NS);
    ring_publish(ring, record);
}

static bool collect(const char *collector, const char *path, struct workload workload,
                    struct error *error)
{
    int descriptor;
    struct ring *ring = ring_create(RING_AGENT, RING_BYTES, &descriptor, error);
    if (!ring)
        return false;
    pthread_mutex_lock(&ring->producer_alive);
    ring_prefault(ring);
    if (!launch_collector(collector, path, "", descriptor, error) ||
        !launch_await(ring, RING_DRAINING, SECOND_NS, error))
        return false;
    int64_t start_ns = clock_now_ns();
    workload_play(workload, publish, ring);
    ring->finished = 1;
    bool ok = launch_await(ring, RING_DONE, 60 * SECOND_NS, error);
    printf("%f ", (double)(clock_now_ns() - start_ns) / SECOND_NS);
    return ok;
}

int main(int argc, char **argv)
{
    struct error error = {
        "usage: collect KCOLLECT TRACE LAUNCHES STREAMS SITES [steps|fleeting|graph|bursts]"};
    uint32_t numbers[3] = {0};
    for (int i = 0; argc >= 6 && i < 3; i++)
        numbers[i] = (uint32_t)strtoul(argv[3 + i], NULL, 10);
    struct workload workload = {.launches = numbers[0],
                                .streams = numbers[1],
                                .sites = numbers[2],
                                .pattern =
                                    argc > 6 ? workload_pattern_named(argv[6]) : PATTERN_STEPS};
    bool ok = workload.streams && workload.sites && workload.pattern < PATTERN_COUNT &&
              collect(argv[1], argv[2], workload, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.text);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
