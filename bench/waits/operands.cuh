// Ways of handing a kernel its operands, other than as plain pointers.
#pragma once

#include "../blas.cuh"
#include "program.cuh"

struct Operands {
    int rounds;
    const unsigned *in;
    size_t count;
    unsigned *out;
};

[[maybe_unused]] static __global__ void transform_operands(Operands operands)
{
    EACH_INDEX(i, operands.count)
    operands.out[i] = scramble(operands.in[i] + operands.out[i], operands.rounds);
}

[[maybe_unused]] static __global__ void transform_table(unsigned *const *table)
{
    EACH_INDEX(i, COUNT)
    table[0][i] = scramble(table[1][i] + table[0][i], ROUNDS);
}

inline unsigned **table_of(const std::vector<unsigned *> &pointers)
{
    auto **table =
        reinterpret_cast<unsigned **>(device_buffer(pointers.size() * sizeof(unsigned *)));
    CHECK(cudaMemcpy(table, pointers.data(), pointers.size() * sizeof(unsigned *),
                     cudaMemcpyHostToDevice));
    return table;
}

// With no scratch `memory`, Thrust allocates its own.
void scan_in(cudaStream_t stream, unsigned *sums, const unsigned *values, char *memory);

inline std::vector<cublasHandle_t> handles_for(const std::vector<cudaStream_t> &streams)
{
    std::vector<cublasHandle_t> handles;
    for (cudaStream_t stream : streams) {
        check_blas(cublasCreate(&handles.emplace_back()));
        check_blas(cublasSetStream(handles.back(), stream));
    }
    return handles;
}

constexpr int SIDE = 384;
constexpr size_t MATRIX = size_t{SIDE} * SIDE;

// Adds to the product, so that its value depends on the order of the calls.
inline void multiply(cublasHandle_t handle, float *product, const float *left, const float *right,
                     int side = SIDE)
{
    const float scale = 1.0F / static_cast<float>(30 * side);
    const float kept = 1;
    check_blas(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &scale, left, side,
                           right, side, &kept, product, side));
}
