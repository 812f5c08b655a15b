#include "viewer-cli/render/output/words.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/render/output/kernel_names.h"
#include "viewer-cli/render/output/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    NAME_WIDTH = 48
};

struct words words_of(const char *format, ...)
{
    struct words words;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

static struct words three_digits(double value, const char *unit)
{
    return words_of("%.*f %s", fabs(value) < 9.995 ? 2 : fabs(value) < 99.95, value, unit);
}

struct words words_duration(int64_t ns)
{
    static const char *const units[] = {"us", "ms", "s"};
    if (ns > -MICROSECOND_NS && ns < MICROSECOND_NS)
        return words_of("%" PRId64 " ns", ns);
    double value = (double)ns / 1000;
    size_t unit = 0;
    for (; fabs(value) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    return three_digits(value, units[unit]);
}

struct words words_moment(int64_t ns)
{
    return words_of("%.3f ms", (double)ns / (double)MILLISECOND_NS);
}

struct words words_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= KIB && unit + 1 < COUNT_OF(units); unit++)
        value /= KIB;
    return value == floor(value) ? words_of("%.0f %s", value, units[unit])
                                 : three_digits(value, units[unit]);
}

struct words words_share(int64_t part, int64_t whole)
{
    double percent = whole > 0 ? 100.0 * (double)part / (double)whole : 0;
    bool needs_decimal = (percent >= 0.05 && percent < 9.95) || (percent > 99 && percent < 99.95);
    return words_of("%.*f%%", needs_decimal, percent);
}

struct words words_count(int64_t count, const char *one, const char *many)
{
    return words_of("%" PRId64 " %s", count, count == 1 ? one : many);
}

struct words words_op_count(const int64_t ops[OP_KIND_COUNT])
{
    static const char *const plurals[] = {"kernels", "copies", "fills"};
    int64_t count = ops[OP_KERNEL] + ops[OP_COPY] + ops[OP_FILL];
    for (unsigned kind = 0; kind < OP_KIND_COUNT; kind++)
        if (ops[kind] == count)
            return words_count(count, vocabulary_word(&op_kinds, kind), plurals[kind]);
    return words_count(count, "operation", "operations");
}

struct words words_cut(const char *text, size_t width)
{
    size_t room = sizeof(struct words) - 1;
    if (!text[utf8_fitting(text, width, room)])
        return words_of("%s", text);
    return words_of("%.*s...", (int)utf8_fitting(text, width - 3, room - 3), text);
}

struct words words_kernel_name(const char *short_name, size_t width)
{
    char *cut = kernel_name_cut(short_name, width);
    struct words words = words_cut(cut, width);
    free(cut);
    return words;
}

struct words words_op(const struct trace *trace, uint32_t op)
{
    return words_op_row(trace, &trace->ops.items[op]);
}

struct words words_op_row(const struct trace *trace, const struct trace_op *row)
{
    const struct trace_op_config *op_config = &trace->op_configs.items[row->op_config];
    struct words size = row->bytes ? words_bytes(row->bytes) : words_of("unknown size");
    if (op_config->kind == OP_FILL)
        return words_of("a fill of %s", size.text);
    if (op_config->kind == OP_COPY)
        return words_of("a %s copy of %s", vocabulary_word(&copy_directions, op_config->direction),
                        size.text);
    return words_kernel(trace, op_config);
}

struct words words_kernel(const struct trace *trace, const struct trace_op_config *op_config)
{
    char *name = signature_shorten(kernel_name(trace, op_config));
    struct words words = words_of("`%s`", words_kernel_name(name, NAME_WIDTH).text);
    free(name);
    return words;
}

const char *words_limiter(enum limiter limiter)
{
    static const char *const words[] = {"threads", "block slots", "registers", "shared memory"};
    return words[limiter];
}

struct words words_op_in_full(const struct trace *trace, uint32_t op)
{
    const char *name = trace_stream_of(trace, op)->name;
    return words_of("%s (op %" PRId64 ", stream %s%s%s)", words_op(trace, op).text,
                    trace->ops.items[op].id,
                    words_stream(trace, trace_placement_of(trace, op)->stream).text,
                    *name ? " " : "", words_cut(name, 24).text);
}

struct words words_call(const struct trace *trace, uint32_t call)
{
    struct words words;
    api_display_name(trace_call_info_of(trace, call)->name, words.text, sizeof words.text);
    return words;
}

struct words words_device(const struct trace *trace, uint32_t device)
{
    const struct trace_device *row = &trace->devices.items[device];
    return words_of("GPU %" PRId64 "%s%s", row->id, *row->name ? ", " : "", row->name);
}

struct words words_stream(const struct trace *trace, uint32_t stream)
{
    if (stream >= trace->streams.count)
        return words_of("+%zu", stream - trace->streams.count + 1);
    const struct trace_stream *row = &trace->streams.items[stream];
    if (trace->processes.count > 1)
        return words_of("%" PRId64 "/%" PRId64, trace->processes.items[row->process].pid, row->id);
    return words_of("%" PRId64, row->id);
}

struct words words_bandwidth(double bytes_per_ns)
{
    if (bytes_per_ns <= 0)
        return words_of("-");
    return bytes_per_ns < 0.9995
               ? words_of("%.3g MB/s", 1000 * bytes_per_ns)
               : words_of(bytes_per_ns < 100 ? "%.3g GB/s" : "%.0f GB/s", bytes_per_ns);
}
