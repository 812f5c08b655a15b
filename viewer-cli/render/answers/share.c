#include "viewer-cli/render/answers/share.h"

#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>
#include <math.h>

static const char watchdog_warning[] = "this GPU has a watchdog, which kills kernels that run for "
                                       "seconds; let persistent kernels stop "
                                       "at a deadline, and launch them again";

static const struct trace_device *device_of(const struct subject *subject,
                                            const struct share_report *report)
{
    return &subject->model->trace->devices.items[report->op_configs[0]->device];
}

static void print_mixes(const struct trace_device *device, const struct mixes *mixes)
{
    struct table_text table = {.alignment = "r"};
    table_row(&table, "A:B per SM", "grid A", "grid B", "threads", "registers", "shared",
              "carveout");
    array_each (mix, &mixes->fullest)
        table_row(&table, words_of("%" PRId64 ":%" PRId64, mix->blocks[0], mix->blocks[1]).text,
                  words_of("%" PRId64, mix->blocks[0] * device->sms).text,
                  words_of("%" PRId64, mix->blocks[1] * device->sms).text,
                  words_share(mix->taken[LIMITER_THREADS], device->arch.max_threads).text,
                  words_share(mix->taken[LIMITER_REGISTERS], device->arch.registers).text,
                  words_bytes(mix->taken[LIMITER_SHARED_MEMORY]).text,
                  mix->carveout_percent ? words_of("%" PRId64 "%%", mix->carveout_percent).text
                                        : "-");
    table_print(&table, 2);
}

static void print_advice(const struct trace_device *device, const struct share_report *report)
{
    const struct mix *chosen = &report->mixes.chosen;
    bool needs_carveout = chosen->carveout_percent;
    array_each (mix, &report->mixes.fullest)
        needs_carveout |= mix->carveout_percent && !report->ratio[0];
    if (report->ratio[0])
        text_wrapped(
            STYLE_STRONG,
            words_of("%" PRId64 ":%" PRId64 ": ", report->ratio[0], report->ratio[1]).text,
            "%s%" PRId64 " and %" PRId64 " blocks per SM, from grids of %" PRId64 " and %" PRId64
            "%s",
            report->mixes.is_exact ? "" : "does not fit; the nearest is ", chosen->blocks[0],
            chosen->blocks[1], chosen->blocks[0] * device->sms, chosen->blocks[1] * device->sms,
            chosen->carveout_percent
                ? words_of(", with a carveout of %" PRId64 "%%", chosen->carveout_percent).text
                : "");
    text_wrapped(
        STYLE_FAINT, "help: ",
        "make both persistent (each block loops over the work), and launch "
        "them with these grids in two streams%s. Check the registers again after that rewrite",
        needs_carveout ? ", with cudaFuncAttributePreferredSharedMemoryCarveout set on both" : "");
    if (device->has_watchdog)
        text_wrapped(STYLE_WARNING, "warning: ", "%s", watchdog_warning);
}

static struct words slowdown_of(double factor)
{
    return factor > 0 ? words_of("%.2f times as long", factor) : words_of("too long to measure");
}

static void print_pairing(const struct pairing *pairing)
{
    const char *label = "in the trace: ";
    int64_t gain_ns = pairing->in_turn_ns - pairing->together_ns;
    if (pairing->episodes)
        text_wrapped(
            STYLE_STRONG, label,
            "A took %s beside B, and B %s beside A. The overlap %s: %s, against %s for the same "
            "launches in turn (%s %s), if each does the same work every time",
            slowdown_of(pairing->slowdowns[0]).text, slowdown_of(pairing->slowdowns[1]).text,
            pairing->paid ? "paid" : "did not pay", words_duration(pairing->together_ns).text,
            words_duration(pairing->in_turn_ns).text,
            words_share(llabs(gain_ns), pairing->in_turn_ns).text, gain_ns < 0 ? "more" : "less");
    else if (pairing->episodes_never_alone)
        text_wrapped(
            STYLE_STRONG, label,
            "they overlapped for %s, but no launch of the same size shows a steady time alone; "
            "record each alone too, to learn whether the overlap paid",
            words_duration(pairing->overlap_ns).text);
    else if (pairing->overlap_ns)
        text_wrapped(STYLE_STRONG, label,
                     "they overlapped for only %s, too little to tell how they slow each other",
                     words_duration(pairing->overlap_ns).text);
    else
        text_wrapped(STYLE_STRONG, label, "they never overlapped");
}

void render_share_text(const struct subject *subject, const struct share_report *report)
{
    const struct trace *trace = subject->model->trace;
    const struct trace_device *device = device_of(subject, report);
    render_health_text(subject->health);
    text_styled(stdout, STYLE_STRONG, words_device(trace, report->op_configs[0]->device).text);
    text_line(": %d SMs", device->sms);
    for (int side = 0; side < 2; side++) {
        struct block_needs needs = block_needs_of(report->op_configs[side]);
        text_line("%c: %s, %" PRId64 " threads, %" PRId64 " registers, %s shared", "AB"[side],
                  words_kernel(trace, report->op_configs[side]).text, needs.threads,
                  needs.registers, words_bytes(needs.shared_bytes).text);
    }
    text_blank();
    if (report->mixes.fullest.count) {
        print_mixes(device, &report->mixes);
        text_line("  Any mix with fewer blocks fits too.");
        text_blank();
        print_advice(device, report);
    } else {
        text_line("No mix fits: an SM lacks the %s for one block of each.",
                  words_limiter(report->mixes.lacking));
    }
    text_blank();
    print_pairing(&report->pairing);
}

static void mix_json(const char *key, const struct trace_device *device, const struct mix *mix)
{
    json_object(key);
    json_ints("blocks_per_sm", mix->blocks, 2);
    json_ints("grids", (int64_t[]){mix->blocks[0] * device->sms, mix->blocks[1] * device->sms}, 2);
    json_int("threads", mix->taken[LIMITER_THREADS]);
    json_int("registers", mix->taken[LIMITER_REGISTERS]);
    json_int("shared_bytes", mix->taken[LIMITER_SHARED_MEMORY]);
    json_int_if("carveout_percent", mix->carveout_percent, mix->carveout_percent);
    json_object_end();
}

void render_share_json(const struct subject *subject, const struct share_report *report)
{
    const struct trace_device *device = device_of(subject, report);
    const struct pairing *pairing = &report->pairing;
    json_begin();
    render_health_json(subject->health);
    json_int("device", device->id);
    json_int("sms", device->sms);
    json_text("warning", device->has_watchdog ? watchdog_warning : NULL);
    json_array("kernels");
    for (int side = 0; side < 2; side++) {
        struct block_needs needs = block_needs_of(report->op_configs[side]);
        json_object(NULL);
        json_text("name", kernel_name(subject->model->trace, report->op_configs[side]));
        json_int("threads", needs.threads);
        json_int("registers", needs.registers);
        json_int("shared_bytes", needs.shared_bytes);
        json_real("slowdown", pairing->slowdowns[side] > 0 ? pairing->slowdowns[side] : NAN);
        json_object_end();
    }
    json_array_end();
    json_array("mixes");
    array_each (mix, &report->mixes.fullest)
        mix_json(NULL, device, mix);
    json_array_end();
    if (report->mixes.chosen.blocks[0])
        mix_json("chosen", device, &report->mixes.chosen);
    else
        json_null("chosen");
    json_int("overlap_ns", pairing->overlap_ns);
    json_int_if("together_ns", pairing->episodes, pairing->together_ns);
    json_int_if("in_turn_ns", pairing->episodes, pairing->in_turn_ns);
    if (pairing->episodes)
        json_bool("paid", pairing->paid);
    else
        json_null("paid");
    json_end();
}
