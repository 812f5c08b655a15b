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

// Each job has scratch memory from the pool, and the host waits for its event.
PROGRAM(pool_jobs, "pool-jobs")
{
    return [=, data = several_filled(2 * JOBS), streams = make_streams(JOBS),
            done = make_events(JOBS)] {
        for (size_t job = 0; job < JOBS; job++) {
            unsigned *scratch = nullptr;
            CHECK(cudaMallocAsync(&scratch, COUNT * sizeof *scratch, streams[job]));
            CHECK(cudaMemcpyAsync(scratch, data[2 * job + 1], COUNT * sizeof *scratch,
                                  cudaMemcpyDefault, streams[job]));
            transform_in(streams[job], data[2 * job], scratch, 2 * ROUNDS);
            CHECK(cudaFreeAsync(scratch, streams[job]));
            CHECK(cudaEventRecord(done[job], streams[job]));
            if (!changed)
                CHECK(cudaEventSynchronize(done[job]));
        }
    };
}

__global__ static void blur_rows(unsigned *out, const unsigned *in, size_t pitch_words, int passes)
{
    const unsigned *row = in + blockIdx.x * pitch_words;
    const unsigned around = row[threadIdx.x] + row[(threadIdx.x + 1) % THREADS];
    out[blockIdx.x * pitch_words + threadIdx.x] = scramble(around, passes);
}

// Pitched images go through a filter and back, with a wait for the device after each.
PROGRAM(pitched_images, "pitched-images")
{
    std::vector<unsigned *> planes(2 * JOBS);
    size_t pitch = 0;
    const size_t row_bytes = THREADS * sizeof(unsigned);
    for (unsigned *&plane : planes)
        CHECK(cudaMallocPitch(&plane, &pitch, row_bytes, GRID));
    return [=, images = several_filled(JOBS), streams = make_streams(JOBS)] {
        for (size_t job = 0; job < JOBS; job++) {
            CHECK(cudaMemcpy2DAsync(planes[2 * job], pitch, images[job], row_bytes, row_bytes, GRID,
                                    cudaMemcpyDefault, streams[job]));
            blur_rows<<<GRID, THREADS, 0, streams[job]>>>(planes[2 * job + 1], planes[2 * job],
                                                          pitch / sizeof(unsigned), ROUNDS);
            CHECK(cudaMemcpy2DAsync(images[job], row_bytes, planes[2 * job + 1], pitch, row_bytes,
                                    GRID, cudaMemcpyDefault, streams[job]));
            if (!changed)
                CHECK(cudaDeviceSynchronize());
        }
    };
}

// Two pipelines of two stages share one event, so that each stage waits for the launch before it.
PROGRAM(one_event, "one-event")
{
    return [=, data = several_filled(6), streams = make_streams(4), done = make_events(1)[0]] {
        for (size_t stage = 0; stage < 4; stage++) {
            const size_t in = stage + stage / 2;
            if (stage > 0 && !(changed && stage == 2))
                CHECK(cudaStreamWaitEvent(streams[stage], done));
            transform_in(streams[stage], data[in + 1], data[in]);
            CHECK(cudaEventRecord(done, streams[stage]));
        }
    };
}

// The host polls each job's stream before it starts the next.
PROGRAM(polled_jobs, "polled-jobs")
{
    return [=, in = filled(), out = several_filled(JOBS), streams = make_streams(JOBS)] {
        for (size_t job = 0; job < JOBS; job++) {
            CHECK(cudaMemsetAsync(out[job], static_cast<int>(job), COUNT, streams[job]));
            transform_in(streams[job], out[job], in, ROUNDS * static_cast<int>(job + 1) / 2);
            while (!changed && cudaStreamQuery(streams[job]) == cudaErrorNotReady) {
            }
        }
    };
}
