/* The most that a GPU can compute and move, as its maker states it. */
#pragma once

#include "schema/trace.h"

/* All is 0 for a GPU that the table lacks, and so is the rate for a type that a GPU lacks. */
struct peaks {
    /* Of dense products, on the tensor cores where those take the type. FP32 is the plain units'.
     */
    double tflops[NUMBER_TYPE_COUNT];
    double gb_per_s;
};

struct peaks peaks_of(const struct trace_device *device);
