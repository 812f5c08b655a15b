// Wasteful programs that no rule was written for. Changed, they give the same results.
#include "program.cuh"

constexpr size_t JOBS = 4;

// A counter is cleared in the default stream, between jobs in blocking streams.
PROGRAM(fenced_jobs, "fenced-jobs")
{
    return [=, data = several_filled(2 * JOBS), counter = filled(),
            streams = make_streams(JOBS, changed ? cudaStreamNonBlocking : cudaStreamDefault)] {
        for (size_t job = 0; job < JOBS; job++) {
            transform_in(streams[job], data[2 * job], data[2 * job + 1]);
            CHECK(cudaMemsetAsync(counter, 0, sizeof *counter));
        }
    };
}

// Three simulations of uneven length advance in turn, in one stream.
PROGRAM(interleaved, "interleaved")
{
    return [=, data = several_filled(6), streams = make_streams(3)] {
        for (size_t tick = 0; tick < 6; tick++)
            for (size_t run = 0; run < 3; run++)
                if (tick < 6 - run)
                    transform_in(streams[changed ? run : 0], data[2 * run + tick % 2],
                                 data[2 * run + 1 - tick % 2], ROUNDS / 4);
    };
}

// Each job frees its scratch memory, which waits for the whole device.
PROGRAM(scratch_jobs, "scratch-jobs")
{
    return [=, data = several_filled(JOBS), streams = make_streams(JOBS)] {
        for (size_t job = 0; job < JOBS; job++) {
            unsigned *scratch = nullptr;
            const size_t bytes = COUNT * sizeof *scratch;
            CHECK(changed ? cudaMallocAsync(&scratch, bytes, streams[job])
                          : cudaMalloc(&scratch, bytes));
            CHECK(cudaMemsetAsync(scratch, 1, bytes, streams[job]));
            transform_in(streams[job], data[job], scratch, 4 * ROUNDS);
            CHECK(changed ? cudaFreeAsync(scratch, streams[job]) : cudaFree(scratch));
        }
    };
}

// The event is recorded after a second kernel, which the consumer does not need.
PROGRAM(late_record, "late-record")
{
    return [=, data = several_filled(4), streams = make_streams(2), done = make_events(1)[0]] {
        transform_in(streams[0], data[1], data[0], ROUNDS / 4);
        if (changed)
            CHECK(cudaEventRecord(done, streams[0]));
        transform_in(streams[0], data[3], data[0]);
        if (!changed)
            CHECK(cudaEventRecord(done, streams[0]));
        CHECK(cudaStreamWaitEvent(streams[1], done));
        transform_in(streams[1], data[2], data[1]);
    };
}
