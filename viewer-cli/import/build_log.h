/* What ptxas said of each kernel, from a build's output with -Xptxas -v. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

struct compiled_kernel {
    char *name;   /* its symbol, or its signature if the log was demangled */
    int32_t arch; /* 75 for sm_75; 0 if the log does not say */
    int64_t registers;
    int64_t stack_bytes, spill_store_bytes, spill_load_bytes;
};

typedef ARRAY(struct compiled_kernel) build_log;

/* Passes over whatever else the log holds, and whatever is in front of each line. */
void build_log_parse(build_log *log, FILE *file);

/* "-" is the standard input. Fails, naming the file, if it holds no kernel. */
bool build_log_read(build_log *log, const char *path, struct error *error);

void build_log_free(build_log *log);
