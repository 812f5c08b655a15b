// The less common ways to order work, each in an NVTX range of its name. In most, `produce` runs in
// one stream and `consume` waits for it in another.
#include "../../samples/workloads.cuh"

#include <functional>
#include <thread>

#include <cuda.h>
#include <nvtx3/nvToolsExt.h>

constexpr int ROUNDS = 200000;

static void check(CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS)
        return;
    std::fprintf(stderr, "%s: error %d\n", call, result);
    std::exit(EXIT_FAILURE);
}

__global__ void produce(float *values, int rounds, unsigned *flag)
{
    values[thread_in_grid()] = churn(values[thread_in_grid()], rounds);
    if (flag)
        *flag = 1;
}

__global__ void consume(float *values, int rounds)
{
    values[thread_in_grid()] = churn(values[thread_in_grid()], rounds);
}

struct Pair {
    Sample sample;
    std::vector<cudaStream_t> streams = make_streams(2);
    int sms = device_attribute(cudaDevAttrMultiProcessorCount);
    float *values = device_array<float>(8 * MIB);
    unsigned *flags = reinterpret_cast<unsigned *>(host_buffer(64, true));
    CUevent event = nullptr;

    CUdeviceptr flag(int index) const
    {
        return reinterpret_cast<CUdeviceptr>(flags + index);
    }

    void first(cudaStream_t stream, unsigned *flag = nullptr, int grid = SMALL_GRID)
    {
        produce<<<grid, BLOCK, 0, stream>>>(values, ROUNDS, flag);
        sample.launched();
    }

    void second(cudaStream_t stream)
    {
        consume<<<SMALL_GRID, BLOCK, 0, stream>>>(values, ROUNDS);
        sample.launched();
    }

    template <typename... Arguments>
    void launch_with(cudaLaunchAttribute attribute, cudaStream_t stream, int grid,
                     void (*kernel)(Arguments...), Arguments... arguments)
    {
        const cudaLaunchConfig_t config = {dim3(grid), dim3(BLOCK), 0, stream, &attribute, 1};
        CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
        sample.launched();
    }

    void in_range(const char *name, const std::function<void()> &issue) const
    {
        std::memset(flags, 0, 64);
        nvtxRangePushA(name);
        milliseconds_for(issue);
        nvtxRangePop();
    }
};

static void wait_for_values(Pair &pair)
{
    cudaStream_t a = pair.streams[0];
    cudaStream_t b = pair.streams[1];
    pair.in_range("value", [&] {
        pair.first(a);
        CHECK(cuStreamWriteValue32(a, pair.flag(0), 1, 0));
        CHECK(cuStreamWaitValue32(b, pair.flag(0), 1, CU_STREAM_WAIT_VALUE_GEQ));
        pair.second(b);
    });
    pair.in_range("value from a kernel", [&] {
        pair.first(a, pair.flags + 2);
        CHECK(cuStreamWaitValue32(b, pair.flag(2), 1, CU_STREAM_WAIT_VALUE_GEQ));
        pair.second(b);
    });
    pair.in_range("value from the host", [&] {
        pair.first(a);
        CHECK(cuStreamWaitValue32(b, pair.flag(4), 1, CU_STREAM_WAIT_VALUE_GEQ));
        pair.second(b);
        compute_on_host(5000);
        pair.flags[4] = 1;
    });
    pair.in_range("batch", [&] {
        CUstreamBatchMemOpParams writes[2] = {};
        CUstreamBatchMemOpParams waits[2] = {};
        for (int i = 0; i < 2; i++) {
            writes[i].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, pair.flag(6 + i), {1}, 0, 0};
            waits[i].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, pair.flag(6 + i), {1}, 0, 0};
        }
        pair.first(a);
        CHECK(cuStreamBatchMemOp(a, 2, writes, 0));
        CHECK(cuStreamBatchMemOp(b, 2, waits, 0));
        pair.second(b);
    });
}

static void use_launch_attributes(Pair &pair)
{
    cudaStream_t a = pair.streams[0];
    cudaStream_t b = pair.streams[1];
    unsigned *const no_flag = nullptr;
    pair.in_range("launch event", [&] {
        cudaLaunchAttribute attribute = {cudaLaunchAttributeLaunchCompletionEvent, {}, {}};
        attribute.val.launchCompletionEvent.event = pair.event;
        pair.first(a);
        pair.launch_with(attribute, a, SMALL_GRID, produce, pair.values, ROUNDS, no_flag);
        CHECK(cudaStreamWaitEvent(b, pair.event));
        pair.second(b);
    });
    pair.in_range("programmatic event", [&] {
        cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticEvent, {}, {}};
        attribute.val.programmaticEvent.event = pair.event;
        pair.launch_with(attribute, a, SMALL_GRID, produce, pair.values, ROUNDS, no_flag);
        CHECK(cudaStreamWaitEvent(b, pair.event));
        pair.second(b);
    });
    pair.in_range("priority", [&] {
        cudaLaunchAttribute attribute = {cudaLaunchAttributePriority, {}, {}};
        attribute.val.priority = -1;
        produce<<<pair.sms * 256, BLOCK, 0, a>>>(pair.values, ROUNDS / 100, no_flag);
        pair.sample.launched();
        pair.launch_with(attribute, b, SMALL_GRID, consume, pair.values, ROUNDS / 20);
    });
}

static void use_green_contexts(Pair &pair)
{
    CUdevResource all;
    CUdevResource parts[2];
    unsigned count = 2;
    CUgreenCtx greens[2];
    CUstream streams[2];
    CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    CHECK(cuDevSmResourceSplitByCount(parts, &count, &all, nullptr, 0, 16));
    for (int i = 0; i < 2; i++) {
        CUdevResourceDesc description;
        CHECK(cuDevResourceGenerateDesc(&description, &parts[i], 1));
        CHECK(cuGreenCtxCreate(&greens[i], description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
        CHECK(cuGreenCtxStreamCreate(&streams[i], greens[i], CU_STREAM_NON_BLOCKING, 0));
    }
    pair.in_range("green event", [&] {
        pair.first(streams[0]);
        CHECK(cuGreenCtxRecordEvent(greens[0], pair.event));
        CHECK(cuGreenCtxWaitEvent(greens[1], pair.event));
        pair.second(streams[1]);
    });
    // Each of these grids fills one green context, and would leave most of the GPU empty.
    pair.in_range("green in turn", [&] {
        pair.first(streams[0], nullptr, 16 * 16);
        CHECK(cudaDeviceSynchronize());
        pair.first(streams[1], nullptr, 16 * 16);
    });
    pair.in_range("green side by side", [&] {
        for (CUstream stream : streams)
            pair.first(stream, nullptr, 16 * 16);
    });
}

static void use_contexts(Pair &pair)
{
    CUcontext primary;
    CUcontext other;
    CHECK(cuCtxGetCurrent(&primary));
    pair.in_range("context event", [&] {
        pair.first(pair.streams[0]);
        CHECK(cuCtxRecordEvent(primary, pair.event));
        CHECK(cuCtxWaitEvent(primary, pair.event));
        pair.second(pair.streams[1]);
    });
    use_green_contexts(pair);
    CHECK(cuCtxCreate(&other, nullptr, 0, 0));
    CHECK(cuCtxSetCurrent(primary));
    pair.in_range("stream of another context", [&] {
        pair.first(pair.streams[0]);
        CHECK(cuEventRecord(pair.event, pair.streams[0]));
        CHECK(cuCtxSetCurrent(other));
        CHECK(cuStreamWaitEvent(pair.streams[1], pair.event, 0));
        CHECK(cuCtxSetCurrent(primary));
        pair.second(pair.streams[1]);
    });
}

static void query_events(Pair &pair)
{
    pair.in_range("polling with sleeps", [&] {
        for (int i = 0; i < 8; i++)
            pair.first(pair.streams[0]);
        CHECK(cuEventRecord(pair.event, pair.streams[0]));
        while (cuEventQuery(pair.event) == CUDA_ERROR_NOT_READY)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        pair.second(pair.streams[1]);
    });
    pair.in_range("checks between work", [&] {
        for (int i = 0; i < 8; i++)
            pair.first(pair.streams[0]);
        for (int i = 0; i < 2; i++) {
            cuStreamQuery(pair.streams[0]);
            compute_on_host(i ? 20000 : 3000);
        }
        pair.second(pair.streams[1]);
    });
}

static void make_slow_calls(Pair &pair)
{
    cudaStream_t stream = pair.streams[0];
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaGraphNode_t node;
    cudaKernelNodeParams parameters;
    size_t count = 1;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    consume<<<SMALL_GRID, BLOCK, 0, stream>>>(pair.values, ROUNDS / 100);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphGetNodes(graph, &node, &count));
    CHECK(cudaGraphKernelNodeGetParams(node, &parameters));
    CHECK(cudaGraphInstantiate(&instance, graph));
    pair.in_range("graph updates", [&] {
        for (int step = 0; step < 2; step++, pair.sample.kernels++) {
            for (int i = 0; i < 300; i++)
                CHECK(cudaGraphExecKernelNodeSetParams(instance, node, &parameters));
            CHECK(cudaGraphLaunch(instance, stream));
        }
    });
    pair.in_range("sharing memory", [&] {
        cudaIpcMemHandle_t handle;
        CHECK(cudaIpcGetMemHandle(&handle, pair.values));
    });
}

int main(int argc, char **argv)
{
    Pair pair = {Sample(argc, argv)};
    preload(produce);
    preload(consume);
    CHECK(cuEventCreate(&pair.event, CU_EVENT_DISABLE_TIMING));
    wait_for_values(pair);
    use_launch_attributes(pair);
    query_events(pair);
    make_slow_calls(pair);
    use_contexts(pair);
    return pair.sample.finish();
}
