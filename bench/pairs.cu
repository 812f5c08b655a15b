// Programs with a mistake and with its fix, on real kernels, to hold predictions against.
// pairs WORK plain|beside|fixed SIZE...: runs each mistake a few times at each size, in NVTX ranges
// named "SIZE MISTAKE 1" and so on. With "beside", the jobs first run side by side once, as
// evidence of how they slow each other.
#include "blas.cuh"
#include "pair_kernels.cuh"

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include <nvtx3/nvToolsExt.h>

constexpr size_t STREAMS = 4;
constexpr size_t JOBS = 12;
constexpr int REPEATS = 3;
constexpr size_t RESULT_BYTES = 2 * MIB;
constexpr int DEPTH = 8192; // of the matrix products

struct Jobs {
    std::string work;
    int size; // blocks, or the side of a matrix
    std::vector<cudaStream_t> streams;
    std::vector<float4 *> values = {};
    std::vector<float4 *> operands = {}; // of the products and sums
    std::vector<cublasHandle_t> handles = {};

    static float4 *zeroed(size_t bytes)
    {
        char *buffer = device_buffer(bytes);
        CHECK(cudaMemset(buffer, 0, bytes));
        return reinterpret_cast<float4 *>(buffer);
    }

    // Each stream's job has buffers of its own, as large as its work needs.
    void allocate()
    {
        const auto side = static_cast<size_t>(size);
        const size_t value_bytes = work == "sgemm" ? 4 : 2;
        const bool is_product = work == "sgemm" || work == "hgemm";
        const size_t large_bytes = ELEMENTS * sizeof(float4);
        size_t bytes = (side * THREADS + BODIES) * sizeof(float4);
        if (is_product)
            bytes = side * side * value_bytes;
        else if (work == "memory" || work == "gather" || work == "axpy")
            bytes = large_bytes;
        for (size_t job = 0; job < STREAMS; job++) {
            values.push_back(zeroed(std::max(bytes, RESULT_BYTES)));
            if (is_product || work == "sum" || work == "axpy")
                operands.push_back(zeroed(is_product ? side * DEPTH * value_bytes : large_bytes));
        }
    }

    float4 *values_of(size_t job) const
    {
        return values[job % STREAMS];
    }

    void multiply(cudaStream_t stream, size_t job, int depth)
    {
        while (handles.size() < STREAMS)
            check_blas(cublasCreate(&handles.emplace_back()));
        const cudaDataType type = work == "sgemm" ? CUDA_R_32F : CUDA_R_16F;
        const float one = 1;
        const float zero = 0;
        const float4 *a = operands[job % STREAMS];
        check_blas(cublasSetStream(handles[job % STREAMS], stream));
        check_blas(cublasGemmEx(handles[job % STREAMS], CUBLAS_OP_T, CUBLAS_OP_N, size, size, depth,
                                &one, a, type, DEPTH, a, type, DEPTH, &zero, values_of(job), type,
                                size, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    }

    void launch(cudaStream_t stream, size_t job, int percent = 100)
    {
        if (work == "compute")
            compute<<<size, THREADS, 0, stream>>>(values_of(job), 500 * percent);
        else if (work == "memory")
            memory<<<size, THREADS, 0, stream>>>(values_of(job), ELEMENTS * percent / 100);
        else if (work == "gather")
            gather<<<size, THREADS, 0, stream>>>(values_of(job), 5 * percent);
        else if (work == "attract")
            attract<<<size, THREADS, 0, stream>>>(values_of(job), BODIES * percent / 100);
        else if (work == "fractal")
            fractal<<<size, THREADS, 0, stream>>>(values_of(job), 200 * percent);
        else if (work == "sum")
            sum<<<size, THREADS, 0, stream>>>(&values_of(job)->x, operands[job % STREAMS],
                                              ELEMENTS * percent / 100);
        else if (work == "axpy")
            axpy<<<size, THREADS, 0, stream>>>(&values_of(job)->x, &operands[job % STREAMS]->x,
                                               4 * ELEMENTS * percent / 100);
        else
            multiply(stream, job, DEPTH * percent / 100);
    }

    cudaStream_t stream_of(size_t job) const
    {
        return streams[job % STREAMS];
    }
};

// Returns how one job is issued.
static std::function<void(size_t)> issuer_for(const std::string &mistake, Jobs &jobs, bool fixed)
{
    char *results = host_buffer(STREAMS * RESULT_BYTES, fixed || mistake != "pageable-copy");
    const auto fetch = [&jobs, results](size_t job, cudaStream_t stream) {
        CHECK(cudaMemcpyAsync(results + job % STREAMS * RESULT_BYTES, jobs.values_of(job),
                              RESULT_BYTES, cudaMemcpyDefault, stream));
    };
    cudaEvent_t done;
    CHECK(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
    const std::map<std::string, std::function<void(size_t)>> issuers = {
        {"host-sync",
         [=, &jobs](size_t job) {
             jobs.launch(jobs.stream_of(job), job);
             if (!fixed)
                 CHECK(cudaStreamSynchronize(jobs.stream_of(job)));
         }},
        {"pageable-copy",
         [=, &jobs](size_t job) {
             jobs.launch(jobs.stream_of(job), job);
             fetch(job, jobs.stream_of(job));
         }},
        {"event-wait",
         [=, &jobs](size_t job) {
             if (!fixed)
                 CHECK(cudaStreamWaitEvent(jobs.stream_of(job), done));
             jobs.launch(jobs.stream_of(job), job);
             CHECK(cudaEventRecord(done, jobs.stream_of(job)));
         }},
        {"one-stream",
         [=, &jobs](size_t job) {
             cudaStream_t stream = jobs.stream_of(fixed ? job : 0);
             jobs.launch(stream, job);
             fetch(job, stream);
         }},
        {"slow-kernel",
         [=, &jobs](size_t job) {
             jobs.launch(jobs.stream_of(job % 2), job, fixed ? 50 : 100);
             fetch(job, jobs.stream_of(job % 2));
         }},
    };
    return issuers.at(mistake);
}

static void measure(const std::string &mistake, Jobs &jobs, bool fixed)
{
    const auto issue = issuer_for(mistake, jobs, fixed);
    for (size_t job = 0; job < STREAMS; job++)
        milliseconds_for([&] { issue(job); });
    for (int repeat = 1; repeat <= REPEATS; repeat++) {
        nvtxRangePushA(
            (std::to_string(jobs.size) + " " + mistake + " " + std::to_string(repeat)).c_str());
        milliseconds_for([&] {
            for (size_t job = 0; job < JOBS; job++)
                issue(job);
        });
        nvtxRangePop();
    }
}

static void measure_all(Jobs jobs, const std::string &variant)
{
    jobs.allocate();
    for (size_t job = 0; job < STREAMS; job++)
        milliseconds_for([&] { jobs.launch(jobs.stream_of(job), job); });
    for (size_t job = 0; variant == "beside" && job < 2 * STREAMS; job++)
        jobs.launch(jobs.stream_of(job), job);
    CHECK(cudaDeviceSynchronize());
    for (const char *mistake : {"host-sync", "pageable-copy", "event-wait", "one-stream"})
        measure(mistake, jobs, variant == "fixed");
    // This one runs two jobs side by side as it stands.
    if (variant != "plain")
        measure("slow-kernel", jobs, variant == "fixed");
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        std::fprintf(stderr, "usage: %s WORK plain|beside|fixed SIZE...\n", argv[0]);
        return 2;
    }
    const std::vector<cudaStream_t> streams = make_streams(STREAMS, cudaStreamDefault);
    for (int i = 3; i < argc; i++)
        measure_all({argv[1], whole_number(argv[i]), streams}, argv[2]);
}
