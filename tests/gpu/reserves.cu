// reserves MODE: leaves memory reserved in ways that no allocation shows, and prints the driver's
// own figures. Any failure of a call ends it.
//   none   only launches
//   held   keeps a gap in the default pool, spare memory in a pool of its own, and a graph's memory
//   host   the same, and takes 128 MiB from a pool in the host's memory
//   churn  captures streams, and creates and destroys pools, for seconds; then resets the GPU
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include <cuda.h>
#include <cuda_runtime.h>

#define CHECK(call) check(static_cast<int>(call), #call)

namespace
{

constexpr size_t MIB = 1 << 20;
using Clock = std::chrono::steady_clock;
using std::chrono::seconds;

__global__ void touch(char *bytes)
{
    if (bytes)
        *bytes = 1;
}

void check(int status, const char *call)
{
    if (!status)
        return;
    std::fprintf(stderr, "%s failed with %d\n", call, status);
    std::exit(1);
}

cudaMemPool_t keeping_all(cudaMemPool_t pool)
{
    uint64_t threshold = UINT64_MAX;
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    return pool;
}

cudaMemPool_t make_pool(cudaMemLocationType place = cudaMemLocationTypeDevice)
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = place;
    cudaMemPool_t pool;
    CHECK(cudaMemPoolCreate(&pool, &properties));
    return keeping_all(pool);
}

uint64_t reserved_by(cudaMemPool_t pool)
{
    uint64_t bytes;
    CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &bytes));
    return bytes;
}

// Allocates from the device's current pool, and frees that again.
void borrow(size_t size, cudaStream_t stream)
{
    char *bytes;
    CHECK(cudaMallocAsync(&bytes, size, stream));
    touch<<<1, 1, 0, stream>>>(bytes);
    CHECK(cudaFreeAsync(bytes, stream));
}

cudaGraph_t capture_borrowing(size_t size, cudaStream_t stream)
{
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    borrow(size, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

// Returns what its two pools have reserved.
uint64_t hold(cudaStream_t stream)
{
    cudaMemPool_t usual;
    CHECK(cudaDeviceGetDefaultMemPool(&usual, 0));
    keeping_all(usual);
    void *gap, *kept, *spare;
    CHECK(cudaMallocAsync(&gap, 2048 * MIB, stream));
    CHECK(cudaMallocAsync(&kept, 256 * MIB, stream));
    CHECK(cudaFreeAsync(gap, stream));
    cudaMemPool_t own = make_pool();
    CHECK(cudaMallocFromPoolAsync(&spare, 512 * MIB, own, stream));
    CHECK(cudaFreeAsync(spare, stream));
    cudaGraphExec_t instance;
    CHECK(cudaGraphInstantiate(&instance, capture_borrowing(1024 * MIB, stream)));
    CHECK(cudaGraphLaunch(instance, stream));
    CHECK(cudaStreamSynchronize(stream));
    return reserved_by(usual) + reserved_by(own);
}

void churn(cudaStream_t stream)
{
    for (auto end = Clock::now() + seconds(3); Clock::now() < end;)
        CHECK(cudaGraphDestroy(capture_borrowing(MIB, stream)));
    for (auto end = Clock::now() + seconds(3); Clock::now() < end;) {
        cudaMemPool_t pool = make_pool();
        CHECK(cudaDeviceSetMemPool(0, pool));
        borrow(MIB, stream);
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaMemPoolDestroy(pool));
    }
}

} // namespace

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    touch<<<1, 1, 0, stream>>>(nullptr);
    CHECK(cudaStreamSynchronize(stream));
    const uint64_t pool_bytes = std::strcmp(argv[1], "none") ? hold(stream) : 0;
    uint64_t graph_bytes = 0;
    if (pool_bytes)
        CHECK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &graph_bytes));
    size_t free_bytes, total_bytes;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    if (!std::strcmp(argv[1], "host")) {
        void *pinned;
        CHECK(cudaMallocFromPoolAsync(&pinned, 128 * MIB, make_pool(cudaMemLocationTypeHostNuma),
                                      stream));
    }
    if (!std::strcmp(argv[1], "churn")) {
        churn(stream);
        CHECK(cudaDeviceReset());
    }
    std::this_thread::sleep_for(seconds(1)); // for the readings
    unsigned flags;
    int is_active;
    CHECK(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
    std::printf("{\"pools\": %zu, \"graphs\": %zu, \"free\": %zu, \"has_context\": %d}\n",
                size_t{pool_bytes}, size_t{graph_bytes}, free_bytes, is_active);
}
