#include "operands.cuh"

// clang-tidy cannot parse Thrust's device code, so it is kept apart from the programs that use it.
#ifdef __NVCC__
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

// Hands Thrust the same scratch memory each time.
struct Scratch {
    using value_type = char;
    char *memory;

    char *allocate(std::ptrdiff_t /*bytes*/) const
    {
        return memory;
    }

    void deallocate(char * /*memory*/, size_t /*bytes*/) const
    {
    }
};

void scan_in(cudaStream_t stream, unsigned *sums, const unsigned *values, char *memory)
{
    Scratch scratch = {memory};
    if (memory != nullptr)
        thrust::exclusive_scan(thrust::cuda::par_nosync(scratch).on(stream), values, values + COUNT,
                               sums);
    else
        thrust::exclusive_scan(thrust::cuda::par.on(stream), values, values + COUNT, sums);
}
#endif
