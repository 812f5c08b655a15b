// Programs with an ordering that their data does not need. Changed, they give the same results.
#include "operands.cuh"

#include <thread>

constexpr size_t JOBS = 4;

// Each job has a stream of its own, and the host waits for it.
static Step in_turn(bool changed, const std::function<void(cudaStream_t, size_t)> &job)
{
    return [=, streams = make_streams(JOBS)] {
        for (size_t i = 0; i < JOBS; i++) {
            job(streams[i], i);
            if (!changed)
                CHECK(cudaStreamSynchronize(streams[i]));
        }
    };
}

static void on_threads(const std::function<void(size_t)> &job)
{
    std::vector<std::thread> threads;
    for (size_t i = 0; i < JOBS; i++)
        threads.emplace_back(job, i);
    for (std::thread &thread : threads)
        thread.join();
}

PROGRAM(shared_input, "shared-input")
{
    return in_turn(changed,
                   [in = filled(), out = several_filled(JOBS)](cudaStream_t stream, size_t i) {
                       transform_in(stream, out[i], in);
                   });
}

// Nothing in a struct says that the weights are only read.
PROGRAM(struct_weights, "struct-weights")
{
    return in_turn(
        changed, [weights = filled(), out = several_filled(JOBS)](cudaStream_t stream, size_t i) {
            transform_operands<<<GRID, THREADS, 0, stream>>>({ROUNDS, weights, COUNT, out[i]});
        });
}

PROGRAM(separate_slices, "separate-slices")
{
    return in_turn(changed,
                   [in = filled(), all = filled(JOBS * COUNT)](cudaStream_t stream, size_t i) {
                       transform_in(stream, all + i * COUNT, in);
                   });
}

PROGRAM(cublas_jobs, "cublas-jobs")
{
    const std::vector<cudaStream_t> streams = make_streams(JOBS);
    return [=, handles = handles_for(streams), data = several_filled<float>(3 * JOBS, MATRIX)] {
        for (size_t i = 0; i < 8 * JOBS; i++) {
            const size_t job = i % JOBS;
            multiply(handles[job], data[3 * job], data[3 * job + 1], data[3 * job + 2]);
            if (!changed)
                CHECK(cudaDeviceSynchronize());
        }
    };
}

// One line makes five waits. The third stage of each three starts from fresh data.
PROGRAM(some_needed, "some-needed")
{
    return [=, in = filled(), data = several_filled(6), streams = make_streams(6),
            done = make_events(6)] {
        for (size_t i = 0; i < streams.size(); i++) {
            const bool is_fresh = i % 3 == 0;
            if (i > 0 && !(changed && is_fresh))
                CHECK(cudaStreamWaitEvent(streams[i], done[i - 1]));
            transform_in(streams[i], data[i], is_fresh ? in : data[i - 1]);
            CHECK(cudaEventRecord(done[i], streams[i]));
        }
    };
}

// The consumer needs the producer, but not the long job that the synchronization also waits for.
PROGRAM(wide_wait, "wide-wait")
{
    return [=, data = several_filled(5), streams = make_streams(3), produced = make_events(1)[0]] {
        transform_in(streams[0], data[4], data[3], 4 * ROUNDS);
        transform_in(streams[1], data[1], data[0]);
        if (changed) {
            CHECK(cudaEventRecord(produced, streams[1]));
            CHECK(cudaStreamWaitEvent(streams[2], produced));
        } else {
            CHECK(cudaDeviceSynchronize());
        }
        transform_in(streams[2], data[2], data[1], 3 * ROUNDS);
    };
}

// As advised, the threads no longer wait for the stream.
PROGRAM(threads_in_one_stream, "threads-in-one-stream")
{
    return [=, data = several_filled(2 * JOBS), streams = make_streams(JOBS)] {
        on_threads([&](size_t job) {
            cudaStream_t stream = changed ? streams[job] : nullptr;
            for (size_t i = 0; i < 6; i++) {
                transform_in(stream, data[2 * job + i % 2], data[2 * job + 1 - i % 2], ROUNDS / 4);
                if (i % 3 == 2 && variant() != "advised")
                    CHECK(cudaStreamSynchronize(stream));
            }
        });
    };
}

// By default each of Thrust's calls allocates, waits and frees.
PROGRAM(thrust_threads, "thrust-threads")
{
    std::vector<char *> spare;
    for (size_t job = 0; job < JOBS; job++)
        spare.push_back(device_buffer(MIB));
    return [=, data = several_filled(2 * JOBS), streams = make_streams(JOBS)] {
        on_threads([&](size_t job) {
            unsigned *values = data[2 * job];
            unsigned *sums = data[2 * job + 1];
            for (int i = 0; i < 6; i++) {
                transform_in(streams[job], values, sums, ROUNDS / 8);
                scan_in(streams[job], sums, values, changed ? spare[job] : nullptr);
            }
        });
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
