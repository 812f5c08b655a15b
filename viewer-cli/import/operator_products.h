/* The work of matrix products, convolutions and attention. */
#pragma once

#include "viewer-cli/import/operator_work.h"

/* Of two matrices, two batches of them, or a matrix and a vector. */
work_function measure_product, measure_scaled_product;

work_function measure_convolution, measure_attention;
