#pragma once

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(CUresult result)
{
    if (result == CUDA_SUCCESS)
        return;
    fprintf(stderr, "CUDA error %d\n", result);
    exit(EXIT_FAILURE);
}
