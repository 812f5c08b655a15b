// Correct programs whose waits look needless, if one goes only by the addresses in their launches.
// They run as those of bench/waits do. Changed, they drop the wait, and race.
#pragma once

#include "../../../bench/waits/program.cuh"

using Launch = std::function<void(cudaStream_t)>;

// Two streams take turns, and each waits for the other's event.
inline Step take_turns(bool changed, const Launch &produce, const Launch &consume)
{
    return [=, streams = make_streams(2), done = make_events(2)] {
        for (size_t turn = 0; turn < 4; turn++) {
            const size_t own = turn % 2;
            (own == 0 ? produce : consume)(streams[own]);
            CHECK(cudaEventRecord(done[own], streams[own]));
            if (!changed)
                CHECK(cudaStreamWaitEvent(streams[1 - own], done[own]));
        }
    };
}

// Writes only at its end, so a consumer that does not wait finds the old values.
[[maybe_unused]] static __global__ void advance(unsigned *values)
{
    EACH_INDEX(i, COUNT)
    values[i] = scramble(values[i], ROUNDS);
}

// Static, so that each module launches its own copy of the kernel.
[[maybe_unused]] static Launch advancing(unsigned *values)
{
    return [=](cudaStream_t stream) { advance<<<GRID, THREADS, 0, stream>>>(values); };
}

// Its end is no other buffer's start.
inline unsigned *apart()
{
    return filled(COUNT + 1);
}
