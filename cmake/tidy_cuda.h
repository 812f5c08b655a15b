/* What nvcc declares by itself. clang's own CUDA headers fit only the toolkits of their day, so
 * scripts/lint gives clang-tidy this in their place. */
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __maxnreg__(count)

#include <__clang_cuda_builtin_vars.h>
#include <cuda_runtime.h>

#define cudaStreamTailLaunch cudaStream_t()
#define cudaStreamFireAndForget cudaStream_t()

extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
extern "C" int __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0,
                                           cudaStream_t stream = 0);
extern "C" __device__ int printf(const char *format, ...);
extern "C" __device__ void *malloc(size_t bytes);
extern "C" __device__ void free(void *block);
__device__ void *memcpy(void *to, const void *from, size_t bytes);
template <typename Value> __device__ Value tex1Dfetch(cudaTextureObject_t texture, int index);
extern "C" __device__ float rsqrtf(float value);
template <typename Number>
__device__ Number __shfl_down_sync(unsigned mask, Number value, unsigned by);
template <typename Number>
__device__ Number __shfl_xor_sync(unsigned mask, Number value, int lanes);
template <typename Number, typename Other> __device__ Number atomicAdd(Number *at, Other value);
template <typename Number> __device__ Number atomicMax(Number *at, Number value);
template <typename Number> __device__ Number atomicMin(Number *at, Number value);
template <typename Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel *kernel);
template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute which, int value);
