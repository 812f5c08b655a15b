// Checked calls of cuBLAS.
#pragma once

#include "../samples/sample.cuh"

#include <cublas_v2.h>

inline void check_blas(cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        check(cudaErrorUnknown, cublasGetStatusName(status));
}
