#include "viewer-cli/render/phrases/rates.h"

#include "viewer-cli/render/output/json.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

struct words words_type(enum number_type type)
{
    struct words words = words_of("%s", vocabulary_word(&number_types, type));
    for (char *at = words.text; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return words;
}

static struct words sizes_of(const struct trace_work *work)
{
    switch (work->kind) {
    case WORK_MATMUL:
        return words_of("%s%" PRId64 " x %" PRId64 " x %" PRId64,
                        work->batch > 1 ? words_of("%" PRId64 " times ", work->batch).text : "",
                        work->m, work->n, work->k);
    case WORK_CONVOLUTION:
        return words_of("%" PRId64 " x %" PRId64 " pixels, %" PRId64 " to %" PRId64 " channels",
                        work->batch, work->m, work->k, work->n);
    case WORK_ATTENTION:
        return words_of("%" PRId64 " heads of %" PRId64 " x %" PRId64 " x %" PRId64, work->batch,
                        work->m, work->n, work->k);
    case WORK_STREAMING:
        return words_count(work->m, "element", "elements");
    default:
        return words_of("%s", "");
    }
}

struct words words_work(const struct trace_work *work)
{
    return words_of("%s%s%s", work->kind ? words_type(work->type).text : "",
                    work->kind && work->type ? " " : "", sizes_of(work).text);
}

struct words words_rate(double rate)
{
    return rate < 0.005 ? words_of("0.01")
                        : words_of("%.*f",
                                   rate < 9.995   ? 2
                                   : rate < 99.95 ? 1
                                                  : 0,
                                   rate);
}

struct words words_fraction(double share)
{
    return words_share(llround(1e6 * greater(share, 0.001)), 1000000);
}

struct words words_limit(const struct rates *rates)
{
    enum number_type type = rates_type(rates);
    switch (rates_limit(rates)) {
    case LIMIT_MEMORY:
        return words_of("the memory's bandwidth");
    case LIMIT_ARITHMETIC:
        return words_of("the %s %speak", words_type(type).text,
                        type == NUMBER_FP32 || type == NUMBER_FP64 ? "" : "tensor ");
    case LIMIT_UNKNOWN:
        break;
    }
    return words_of("%s", "");
}

struct words words_of_peak(const struct rates *rates)
{
    return rates_limit(rates)
               ? words_of("%s%s of %s", rates->has_bound ? "at most " : "",
                          words_fraction(rates_of_peak(rates)).text, words_limit(rates).text)
               : words_of("%s", "");
}

void render_rates_json(const struct rates *rates)
{
    static const char *const limits[] = {
        [LIMIT_MEMORY] = "memory", [LIMIT_ARITHMETIC] = "arithmetic"};
    static const char *const bounds[] = {[BOUND_LOWER] = "lower", [BOUND_UPPER] = "upper"};
    json_real("tflops", rates_tflops(rates));
    json_real("gb_per_s", rates_gb_per_s(rates));
    json_real("of_peak", rates_of_peak(rates));
    json_text("limit", limits[rates_limit(rates)]);
    json_text("bytes_bound", bounds[rates_bytes_bound(rates)]);
}

void render_work_json(const struct trace_work *work)
{
    if (!work->kind) {
        json_null("shape");
        return;
    }
    json_object("shape");
    json_text("type", work->type ? vocabulary_word(&number_types, work->type) : NULL);
    json_int_if("batch", work->batch, work->batch);
    json_int_if("m", work->m, work->m);
    json_int_if("n", work->n, work->n);
    json_int_if("k", work->k, work->k);
    json_int_if("flops", work->flops, work->flops);
    json_int_if("bytes", work->bytes, work->bytes);
    json_text("detail", *work->detail ? work->detail : NULL);
    json_object_end();
}

void render_code_json(uint32_t function_flags)
{
    if (!(function_flags & FUNCTION_CODE_IS_KNOWN)) {
        json_null("code");
        return;
    }
    json_object("code");
    json_bool("tensor_cores", function_flags & FUNCTION_USES_TENSOR_CORES);
    json_bool("doubles", function_flags & FUNCTION_USES_DOUBLES);
    json_bool("widens_floats", function_flags & FUNCTION_WIDENS_FLOATS);
    json_bool("local_memory", function_flags & FUNCTION_USES_LOCAL_MEMORY);
    json_bool("atomics", function_flags & FUNCTION_USES_ATOMICS);
    json_object_end();
}
