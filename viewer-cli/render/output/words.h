/* Figures and names as short texts. They are returned by value, so several fit in one printf. */
#pragma once

#include "viewer-cli/model/model.h"

struct words {
    char text[200];
};

struct words words_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Three digits and a unit: "2.05 ms". */
struct words words_duration(int64_t ns);

/* A time since the trace's start, to the microsecond, as --from and --to take it: "312.402 ms". */
struct words words_moment(int64_t ns);

struct words words_bytes(int64_t bytes);
struct words words_share(int64_t part, int64_t whole);

/* "1 copy", "3 copies". */
struct words words_count(int64_t count, const char *one, const char *many);

/* "3 kernels", or "5 operations" for a mixture. */
struct words words_op_count(const int64_t ops[OP_KIND_COUNT]);

/* "`relax`", or "a 4 MiB device-to-host copy". */
struct words words_op(const struct trace *trace, uint32_t op);
struct words words_op_row(const struct trace *trace, const struct trace_op *row);

/* "`relax`", for a kernel's op config. */
struct words words_kernel(const struct trace *trace, const struct trace_op_config *op_config);

/* "block slots", "shared memory". */
const char *words_limiter(enum limiter limiter);

/* An operation with its id and stream: "`relax` (op 17, stream 13)". */
struct words words_op_in_full(const struct trace *trace, uint32_t op);

/* "cudaFree (cuMemFree)". */
struct words words_call(const struct trace *trace, uint32_t call);

/* "GPU 0, NVIDIA H100". */
struct words words_device(const struct trace *trace, uint32_t device);

/* "13", or "4711/13" with the pid where the trace has several processes. Those that a replay
 * added are "+1" and so on. */
struct words words_stream(const struct trace *trace, uint32_t stream);

/* Cut to `width` characters, with "..." for what is lost. */
struct words words_cut(const char *text, size_t width);

/* The same, but keeping what tells the kernel from others. */
struct words words_kernel_name(const char *short_name, size_t width);

/* "51.2 GB/s", or "-" for none. */
struct words words_bandwidth(double bytes_per_ns);
