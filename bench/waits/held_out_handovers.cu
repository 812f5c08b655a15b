// Correct programs that hand memory from one stream to another, and that no rule was written for.
// Changed, they race.
#include "program.cuh"

static void hand_over(cudaStream_t from, cudaStream_t to, cudaEvent_t event, bool changed)
{
    CHECK(cudaEventRecord(event, from));
    if (!changed)
        CHECK(cudaStreamWaitEvent(to, event));
}

// Memory from the pool is filled in one stream, and used and freed in another.
PROGRAM(pool_handover, "pool-handover")
{
    return [=, data = several_filled(2), streams = make_streams(2), done = make_events(3)] {
        unsigned *made = nullptr;
        CHECK(cudaMallocAsync(&made, COUNT * sizeof *made, streams[0]));
        CHECK(cudaMemsetAsync(made, 0, COUNT * sizeof *made, streams[0]));
        hand_over(streams[0], streams[1], done[0], false);
        transform_in(streams[0], made, data[0]);
        hand_over(streams[0], streams[1], done[1], changed);
        transform_in(streams[1], data[1], made);
        hand_over(streams[0], streams[1], done[2], false);
        CHECK(cudaFreeAsync(made, streams[1]));
    };
}

// An input may be overwritten only once its second reader has ended. As advised, the two read in
// streams of their own.
PROGRAM(overwritten_input, "overwritten-input")
{
    return [=, data = several_filled(4), streams = make_streams(3), done = make_events(1)[0]] {
        cudaStream_t second = variant() == "advised" ? streams[2] : streams[0];
        transform_in(streams[0], data[1], data[0]);
        transform_in(second, data[2], data[0], ROUNDS / 2);
        if (second != streams[0])
            hand_over(second, streams[1], done, false);
        hand_over(streams[0], streams[1], done, changed);
        CHECK(cudaMemcpyAsync(data[0], data[3], COUNT * sizeof(unsigned), cudaMemcpyDefault,
                              streams[1]));
        transform_in(streams[1], data[3], data[0]);
    };
}

// Two halves of a field swap their edges after each sweep.
PROGRAM(halo, "halo")
{
    return [=, field = several_filled(2), next = several_filled(2), streams = make_streams(2),
            done = make_events(2)] {
        for (size_t sweep = 0; sweep < 4; sweep++) {
            const size_t own = sweep % 2;
            transform_in(streams[own], next[own], field[own], ROUNDS / 2);
            hand_over(streams[own], streams[1 - own], done[own], changed);
            CHECK(cudaMemcpyAsync(field[1 - own] + COUNT - THREADS, next[own] + THREADS,
                                  THREADS * sizeof(unsigned), cudaMemcpyDefault, streams[1 - own]));
        }
    };
}

// A kernel writes straight into pinned memory, from which the host takes the next one's length.
PROGRAM(mapped_result, "mapped-result")
{
    return [=, data = several_filled(2), result = pinned(), streams = make_streams(2)] {
        transform_in(streams[0], result, data[0]);
        if (!changed)
            CHECK(cudaStreamSynchronize(streams[0]));
        transform_in(streams[1], data[1], data[0], ROUNDS + static_cast<int>(*result % 64));
    };
}
