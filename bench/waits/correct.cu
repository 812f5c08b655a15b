// Programs whose orderings are all needed. Changed, they race.
#include "operands.cuh"

constexpr size_t STAGES = 4;

// Each stage runs in a stream of its own, after the one before.
static Step pipeline(bool changed, const std::function<void(cudaStream_t, size_t)> &stage)
{
    return [=, streams = make_streams(STAGES), done = make_events(STAGES)] {
        for (size_t i = 0; i < STAGES; i++) {
            if (i > 0 && !changed)
                CHECK(cudaStreamWaitEvent(streams[i], done[i - 1]));
            stage(streams[i], i);
            CHECK(cudaEventRecord(done[i], streams[i]));
        }
    };
}

PROGRAM(double_buffer, "double-buffer")
{
    constexpr size_t CHUNKS = 8;
    constexpr size_t CHUNK = MIB;
    unsigned *input = pinned(CHUNKS * CHUNK);
    for (size_t i = 0; i < CHUNKS * CHUNK; i++)
        input[i] = static_cast<unsigned>(i);
    return [=, slots = several_filled(2, CHUNK), sum = filled(CHUNK), streams = make_streams(2),
            loaded = make_events(2), used = make_events(2)] {
        for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
            const size_t slot = chunk % 2;
            if (!changed)
                CHECK(cudaStreamWaitEvent(streams[0], used[slot]));
            CHECK(cudaMemcpyAsync(slots[slot], input + chunk * CHUNK, CHUNK * sizeof(unsigned),
                                  cudaMemcpyHostToDevice, streams[0]));
            CHECK(cudaEventRecord(loaded[slot], streams[0]));
            if (!changed)
                CHECK(cudaStreamWaitEvent(streams[1], loaded[slot]));
            transform_in(streams[1], sum, slots[slot], 100, CHUNK);
            CHECK(cudaEventRecord(used[slot], streams[1]));
        }
    };
}

PROGRAM(producer_consumer, "producer-consumer")
{
    return [=, data = several_filled(3), streams = make_streams(2), events = make_events(2)] {
        for (int item = 0; item < 4; item++) {
            if (!changed)
                CHECK(cudaStreamWaitEvent(streams[0], events[1]));
            transform_in(streams[0], data[1], data[0]);
            CHECK(cudaEventRecord(events[0], streams[0]));
            if (!changed)
                CHECK(cudaStreamWaitEvent(streams[1], events[0]));
            transform_in(streams[1], data[2], data[1]);
            CHECK(cudaEventRecord(events[1], streams[1]));
        }
    };
}

PROGRAM(struct_chain, "struct-chain")
{
    return pipeline(changed, [data = several_filled(STAGES + 1)](cudaStream_t stream, size_t i) {
        transform_operands<<<GRID, THREADS, 0, stream>>>({ROUNDS, data[i], COUNT, data[i + 1]});
    });
}

PROGRAM(table_chain, "table-chain")
{
    const std::vector<unsigned *> data = several_filled(STAGES + 1);
    std::vector<unsigned **> tables;
    for (size_t i = 0; i < STAGES; i++)
        tables.push_back(table_of({data[i + 1], data[i]}));
    return pipeline(changed, [=](cudaStream_t stream, size_t i) {
        transform_table<<<GRID, THREADS, 0, stream>>>(tables[i]);
    });
}

// Each stage reads from the middle of what the one before wrote.
PROGRAM(overlapping_slices, "overlapping-slices")
{
    return pipeline(
        changed, [all = filled(2 * (STAGES + 1) * COUNT)](cudaStream_t stream, size_t i) {
            transform_in(stream, all + 2 * (i + 1) * COUNT, all + 2 * i * COUNT + COUNT / 2);
        });
}

PROGRAM(cublas_chain, "cublas-chain")
{
    constexpr int LARGE_SIDE = 1280; // so that the host runs ahead
    const std::vector<cudaStream_t> streams = make_streams(STAGES);
    return [=, handles = handles_for(streams), done = make_events(STAGES),
            data = several_filled<float>(STAGES + 1, size_t{LARGE_SIDE} * LARGE_SIDE),
            weights = several_filled<float>(STAGES, size_t{LARGE_SIDE} * LARGE_SIDE)] {
        for (size_t i = 0; i < STAGES; i++) {
            if (i > 0 && !changed)
                CHECK(cudaStreamWaitEvent(streams[i], done[i - 1]));
            for (int repeat = 0; repeat < 4; repeat++)
                multiply(handles[i], data[i + 1], data[i], weights[i], LARGE_SIDE);
            CHECK(cudaEventRecord(done[i], streams[i]));
        }
    };
}

PROGRAM(relaxation, "relaxation")
{
    return [=, data = several_filled(2), streams = make_streams(4)] {
        for (size_t sweep = 0; sweep < 12; sweep++)
            transform_in(streams[changed ? sweep % 4 : 0], data[sweep % 2], data[1 - sweep % 2],
                         ROUNDS / 4);
    };
}

// The host steers each round by a value that the last one made.
PROGRAM(steered, "steered")
{
    return [=, data = several_filled(2), seen = pinned(1), stream = make_streams(1)[0]] {
        for (int round = 0; round < 20; round++) {
            transform_in(stream, data[0], data[1], 2000 + static_cast<int>(*seen % 16));
            CHECK(cudaMemcpyAsync(seen, data[0], sizeof *seen, cudaMemcpyDeviceToHost, stream));
            if (!changed)
                CHECK(cudaStreamSynchronize(stream));
        }
    };
}
