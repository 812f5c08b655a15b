/* products STEP...: multiplies matrices through cuBLAS's classic API, and sets up logs of its own.
 *
 *     multiply    three products
 *     many        2,000 each of two products that differ only in k, and then a third
 *     level, file, callback    turns cuBLASLt's log on, or sends it to own.log or to a callback */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

enum {
    BYTES = 16 << 20,
    ROUNDS = 2000,
    LEVEL_TRACE = 2,
};

static cublasHandle_t handle;
static void *a, *b, *c;
static const float one = 1, zero = 0;

static void check(int status)
{
    if (status)
        exit(1);
}

static void multiply_floats(int k)
{
    check((int)cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, 1000, 600, k, &one, a, 512, b, 512,
                           &zero, c, 1000));
}

static void multiply_as(cudaDataType type, cublasComputeType_t mode)
{
    check((int)cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1024, 512, 256, &one, a, type, 1024,
                            b, type, 256, &zero, c, type, 1024, mode, CUBLAS_GEMM_DEFAULT));
}

static void on_line(int level, const char *function, const char *message)
{
    (void)level, (void)message;
    printf("[callback] %s\n", function);
}

static void take_step(const char *step)
{
    if (!handle && step[0] == 'm') {
        check(cudaMalloc(&a, BYTES) || cudaMalloc(&b, BYTES) || cudaMalloc(&c, BYTES));
        check((int)cublasCreate(&handle));
    }
    if (strcmp(step, "multiply") == 0) {
        multiply_floats(300);
        multiply_as(CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
        multiply_as(CUDA_R_16BF, CUBLAS_COMPUTE_32F);
    } else if (strcmp(step, "many") == 0) {
        for (int i = 0; i < 2 * ROUNDS; i++)
            multiply_floats(i % 2 ? 304 : 312);
        for (int i = 0; i < ROUNDS; i++)
            multiply_floats(320);
    } else if (strcmp(step, "level") == 0) {
        check((int)cublasLtLoggerSetLevel(LEVEL_TRACE));
    } else if (strcmp(step, "file") == 0) {
        check((int)cublasLtLoggerOpenFile("own.log"));
    } else if (strcmp(step, "callback") == 0) {
        check((int)cublasLtLoggerSetCallback(on_line));
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    return (int)cudaDeviceSynchronize();
}
