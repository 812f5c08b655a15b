// The host refills, reads or frees memory once its wait has ended.
#include "hazard.cuh"

// No two uploads have the same length.
static Step refill(bool changed, unsigned *staging)
{
    return [=, data = filled(2 * COUNT), sum = apart(), stream = make_streams(1)[0]] {
        static size_t batch;
        for (int i = 0; i < 4; i++) {
            const size_t bytes = (COUNT + ++batch) * sizeof *data;
            std::memset(staging, static_cast<int>(batch), bytes);
            compute_on_host(100);
            CHECK(cudaMemcpyAsync(data, staging, bytes, cudaMemcpyDefault, stream));
            transform_in(stream, sum, data);
            if (!changed)
                CHECK(cudaStreamSynchronize(stream));
        }
    };
}

PROGRAM(varied_staging, "varied-staging")
{
    return refill(changed, pinned(2 * COUNT));
}

PROGRAM(registered_staging, "registered-staging")
{
    char *staging = host_buffer(2 * COUNT * sizeof(unsigned), false);
    CHECK(cudaHostRegister(staging, 2 * COUNT * sizeof(unsigned), cudaHostRegisterDefault));
    return refill(changed, reinterpret_cast<unsigned *>(staging));
}

// The copy does all the waiting for as long as its destination is pageable. Changed, that is pinned
// too.
PROGRAM(guarded_download, "guarded-download")
{
    auto *seen = reinterpret_cast<unsigned *>(host_buffer(sizeof(unsigned), changed));
    return [=, data = apart(), in = apart(), stream = make_streams(1)[0]] {
        for (int round = 0; round < 8; round++) {
            transform_in(stream, data, in, ROUNDS / 4 + static_cast<int>(*seen % 16));
            CHECK(cudaMemcpyAsync(seen, data, sizeof *seen, cudaMemcpyDeviceToHost, stream));
            compute_on_host(60);
            if (!changed)
                CHECK(cudaStreamSynchronize(stream));
        }
    };
}

// cudaFree does not wait for a pool's memory, which the next job then takes.
PROGRAM(pool_free, "pool-free")
{
    cudaMemPool_t pool;
    unsigned long long kept_bytes = ~0ULL;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
    return [=, sums = several_filled(4, COUNT + 1), streams = make_streams(4)] {
        for (size_t job = 0; job < sums.size(); job++) {
            unsigned *scratch = nullptr;
            CHECK(cudaMallocAsync(&scratch, COUNT * sizeof *scratch, streams[job]));
            CHECK(cudaMemsetAsync(scratch, static_cast<int>(job), COUNT * sizeof *scratch,
                                  streams[job]));
            advancing(scratch)(streams[job]);
            transform_in(streams[job], sums[job], scratch);
            if (!changed)
                CHECK(cudaStreamSynchronize(streams[job]));
            CHECK(cudaFree(scratch));
        }
    };
}
