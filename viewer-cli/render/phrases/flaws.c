#include "viewer-cli/render/phrases/flaws.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/model/flaws/clocks.h"
#include "viewer-cli/model/flaws/products.h"
#include "viewer-cli/model/flaws/slow_kernels.h"
#include "viewer-cli/render/phrases/rates.h"
#include "viewer-cli/render/phrases/stalls.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

enum {
    /* A large size is better padded to whole tiles, which costs little. */
    LARGE_SIZE = 4096,
    TILE = 64,
};

struct words words_padding(const struct model *model, uint32_t op)
{
    int64_t sizes[3];
    size_t count = product_odd_sizes(model, op, sizes);
    int64_t multiple = product_alignment(model, op);
    if (!count)
        return words_of("its odd size, such as a vocabulary or a length, to a multiple of %" PRId64,
                        multiple);
    struct words list = words_of("the size");
    for (size_t i = 0; i < count; i++)
        list = words_of("%s%s %" PRId64 " to %" PRId64, list.text, i ? " and" : "", sizes[i],
                        round_up(sizes[i], sizes[i] >= LARGE_SIZE ? TILE : multiple));
    return list;
}

struct words words_plain_name(const struct trace *trace, const struct trace_op_config *op_config)
{
    char *name = signature_shorten(kernel_name(trace, op_config));
    int length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    struct words words = length ? words_of("%.*s", length, name) : words_of(".");
    free(name);
    return words;
}

/* "took 1.20 ms for FP32 4096 x 768 x 768, at 48.1 TFLOP/s". */
static struct words speed_of(const struct model *model, uint32_t op)
{
    struct words work = words_work(&trace_op_config_of(model->trace, op)->work);
    struct rates rates = rates_of_op(model, op);
    double tflops = rates_tflops(&rates);
    return words_of("took %s%s%s%s", words_duration(trace_length_of(model->trace, op)).text,
                    *work.text ? " for " : "", work.text,
                    isnan(tflops) ? "" : words_of(", at %s TFLOP/s", words_rate(tflops).text).text);
}

static char *of_plain_product(const struct model *model, const struct wait *wait)
{
    enum number_type type = wait->flaw == FLAW_NO_TF32 ? NUMBER_TF32 : NUMBER_FP16;
    const double *peaks = model->devices[model_device_of(model, wait->op)].peaks.tflops;
    char *text = text_copy(speed_of(model, wait->op).text);
    if (peaks[NUMBER_FP32] > 0)
        text_append(&text, "; this GPU's peak is %s TFLOP/s in FP32, and %s in %s",
                    words_rate(peaks[NUMBER_FP32]).text, words_rate(peaks[type]).text,
                    words_type(type).text);
    return text;
}

static void append_code(char **text, uint32_t flags)
{
    static const struct {
        uint32_t flag;
        const char *words;
    } classes[] = {{FUNCTION_WIDENS_FLOATS, "doubles in float code"},
                   {FUNCTION_USES_DOUBLES, "double precision"},
                   {FUNCTION_USES_LOCAL_MEMORY, "local memory"},
                   {FUNCTION_USES_ATOMICS, "atomics"},
                   {FUNCTION_USES_TENSOR_CORES, "tensor-core instructions"}};
    flags &= flags & FUNCTION_WIDENS_FLOATS ? ~(uint32_t)FUNCTION_USES_DOUBLES : ~0U;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (flags & classes[i].flag)
            text_append(text, "%s%s", count++ ? ", " : ". Its code holds ", classes[i].words);
}

static char *of_slow_kernel(const struct model *model, const struct wait *wait)
{
    struct rates rates = rates_of_op(model, wait->op);
    char *text = text_copy(speed_of(model, wait->op).text);
    if (wait->flaw == FLAW_SLOW_SHAPE) {
        text_append(&text, "%s%s", rates_limit(&rates) ? ": " : "", words_of_peak(&rates).text);
        return text;
    }
    const struct diagnosis *diagnosis = diagnosis_of_op(model, wait->op);
    if (diagnosis) {
        char *verdict = stalls_verdict(diagnosis);
        const char *why = stalls_why_no_lines(diagnosis, model->trace,
                                              trace_op_config_of(model->trace, wait->op));
        text_append(&text, ": %s%s%s", verdict, why ? "; " : "", why ? why : "");
        free(verdict);
        return text;
    }
    if (rates_limit(&rates))
        text_append(&text, ". One pass over its %s of buffers needs %s",
                    words_bytes(llround(rates.bytes)).text, words_of_peak(&rates).text);
    text_append(&text, "; the trace does not show how much it %s",
                rates_limit(&rates) ? "computes" : "moves or computes");
    append_code(&text, trace_op_config_of(model->trace, wait->op)->function_flags);
    return text;
}

static char *of_clocks(const struct model *model, uint32_t op)
{
    const struct trace_reading *reading = clocks_reading_of(model, op);
    const struct trace_device *device = &model->trace->devices.items[reading->device];
    struct words reason = words_of("its power limit of %d W, whose default is %d W",
                                   device->power_limit_w, device->default_power_limit_w);
    if (reading->throttle_reasons & (THROTTLE_HEAT | THROTTLE_BRAKE))
        reason = words_of(reading->throttle_reasons & THROTTLE_HEAT ? "heat"
                                                                    : "the hardware's own brake");
    return text_format("ran at %d MHz, where that load should get about %.0f; the GPU's reason was "
                       "%s",
                       reading->sm_mhz, clocks_due_mhz(model->trace, reading), reason.text);
}

static char *of_launch(const struct model *model, const struct wait *wait)
{
    const struct footprint *footprint = model_footprint(model, wait->op);
    struct words duration = words_duration(trace_length_of(model->trace, wait->op));
    struct words blocks = words_count(footprint->blocks, "block", "blocks");
    int64_t threads = trace_op_config_of(model->trace, wait->op)->threads;
    if (wait->flaw == FLAW_FEW_BLOCKS)
        return text_format("ran alone for %s, with %s on %d SMs", duration.text, blocks.text,
                           footprint->sms);
    if (wait->flaw == FLAW_LAST_WAVE)
        return text_format("ran alone for %s, with %s: %" PRId64
                           " fit at once, so its last wave has only %" PRId64,
                           duration.text, blocks.text, footprint->wave_blocks,
                           footprint_last_wave(footprint));
    return text_format(
        "took %s, with %s of %s: an SM then runs %" PRId64 " threads, and could run %d",
        duration.text, blocks.text, words_count(threads, "thread", "threads").text,
        threads * footprint->occupancy.blocks_per_sm,
        model->trace->devices.items[model_device_of(model, wait->op)].arch.max_threads);
}

char *flaw_evidence(const struct model *model, const struct wait *wait)
{
    struct words speed = speed_of(model, wait->op);
    switch (wait->flaw) {
    case FLAW_NO_TF32:
    case FLAW_NO_HALF:
        return of_plain_product(model, wait);
    case FLAW_MISALIGNED:
        return text_format("%s; it is the fallback for rows that are not aligned to 16 bytes",
                           speed.text);
    case FLAW_CHANNELS_FIRST:
        return text_format("%s, %s", speed.text,
                           wait->op == wait->blocker
                               ? "only to convert between NCHW and NHWC for a convolution"
                               : "with the channels first, which cuDNN converts for each "
                                 "convolution");
    case FLAW_COPY:
        return text_format("%s, only to copy or cast a tensor", speed.text);
    case FLAW_CHAIN:
        return text_format("%s, in a chain with %s", speed.text,
                           words_op(model->trace, wait->blocker).text);
    case FLAW_WRITTEN_ATTENTION:
        return text_format("%s, in attention that is written out as a product, a softmax and a "
                           "product",
                           speed.text);
    case FLAW_FOREACH:
        return text_format("%s, in one of the optimizer's several passes over all parameters",
                           speed.text);
    case FLAW_SMALL_BLOCK:
    case FLAW_FEW_BLOCKS:
    case FLAW_LAST_WAVE:
        return of_launch(model, wait);
    case FLAW_OWN_KERNEL:
    case FLAW_STALLED:
    case FLAW_SLOW_SHAPE:
        return of_slow_kernel(model, wait);
    case FLAW_THROTTLED:
        return of_clocks(model, wait->op);
    case FLAW_NONE:
    case FLAW_COUNT:
        break;
    }
    return text_copy(speed.text);
}
