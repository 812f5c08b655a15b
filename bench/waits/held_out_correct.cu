// Correct programs that no rule was written for. Changed, they race.
#include "program.cuh"

// Three branches start from one result, and are summed by a fourth kernel.
PROGRAM(fork_join, "fork-join")
{
    return [=, data = several_filled(5), streams = make_streams(4), done = make_events(4)] {
        transform_in(streams[0], data[0], data[4]);
        CHECK(cudaEventRecord(done[0], streams[0]));
        for (size_t branch = 1; branch < 4; branch++) {
            if (!changed)
                CHECK(cudaStreamWaitEvent(streams[branch], done[0]));
            transform_in(streams[branch], data[branch], data[0]);
            CHECK(cudaEventRecord(done[branch], streams[branch]));
        }
        for (size_t branch = 1; branch < 4; branch++) {
            if (!changed)
                CHECK(cudaStreamWaitEvent(streams[0], done[branch]));
            transform_in(streams[0], data[4], data[branch], ROUNDS / 10);
        }
    };
}

// The host refills one staging buffer as soon as its upload has ended.
PROGRAM(staging, "staging")
{
    constexpr size_t WORDS = MIB / 4;
    return
        [=, stage = pinned(WORDS), data = several_filled(2, WORDS), stream = make_streams(1)[0]] {
            for (int chunk = 0; chunk < 6; chunk++) {
                std::memset(stage, chunk, WORDS * sizeof *stage);
                CHECK(cudaMemcpyAsync(data[0], stage, WORDS * sizeof *stage, cudaMemcpyDefault,
                                      stream));
                transform_in(stream, data[1], data[0], 500, WORDS);
                if (!changed)
                    CHECK(cudaStreamSynchronize(stream));
            }
        };
}

__device__ static unsigned seed[COUNT];

__global__ static void write_seed(unsigned *state)
{
    EACH_INDEX(i, COUNT)
    seed[i] = state[i] = scramble(state[i], ROUNDS);
}

__global__ static void read_seed(unsigned *out)
{
    EACH_INDEX(i, COUNT)
    out[i] = scramble(out[i] + seed[i], ROUNDS);
}

// The two kernels share a __device__ variable, and no argument.
PROGRAM(device_variable, "device-variable")
{
    return [=, data = several_filled(2), streams = make_streams(2), done = make_events(1)[0]] {
        write_seed<<<GRID, THREADS, 0, streams[0]>>>(data[0]);
        CHECK(cudaEventRecord(done, streams[0]));
        if (!changed)
            CHECK(cudaStreamWaitEvent(streams[1], done));
        read_seed<<<GRID, THREADS, 0, streams[1]>>>(data[1]);
    };
}
