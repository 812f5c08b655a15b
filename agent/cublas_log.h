/* The line that cuBLASLt logs for a matrix product, just before it launches the kernels:
 *
 *     A=0X7FC0E0000000 Adesc=[type=R_32F rows=300 cols=1000 ld=512] B=... Bdesc=[...] C=...
 *     Cdesc=[...] D=... Ddesc=[...] computeDesc=[computeType=COMPUTE_32F transa=OP_T] ... */
#pragma once

#include "agent/work.h"

struct logged_product {
    struct work work;
    uint64_t signature; /* of all that the line says, but for its addresses */
    struct {
        uint64_t address, bytes;
    } inputs[2];
};

/* Returns false for any other line, and for one that is not wholly understood. */
bool cublas_log_read(const char *function, const char *line, struct logged_product *product);
