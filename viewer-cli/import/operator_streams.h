/* The bytes of operators that read and write each element once. */
#pragma once

#include "viewer-cli/import/operator_work.h"

/* Each element of the result comes from the same place in each operand. The result is new, and of
 * floats or of truth values; or it is the first operand; or it replaces that, which is not read. */
work_function measure_elementwise, measure_comparison, measure_update, measure_copy;

work_function measure_concatenation, measure_dropout, measure_reduction;
work_function measure_softmax, measure_layer_norm, measure_norm;
