#include "viewer-cli/render/answers/verdict.h"

#include "viewer-cli/model/host_link.h"
#include "viewer-cli/render/answers/steps.h"
#include "viewer-cli/render/answers/time_split.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>

/* Choices. Starting CUDA and ending it take up to about a second in any program. */
#define LITTLE_OF_RUN 0.1
#define SHORT_RUN_NS SECOND_NS

static enum style style_of(enum verdict verdict)
{
    if (verdict <= VERDICT_IDLE)
        return STYLE_BAD;
    return verdict == VERDICT_FULL || verdict == VERDICT_OVERLAPPED ? STYLE_GOOD : STYLE_WARNING;
}

static struct words verdict_meaning(const struct device_overlap *device)
{
    const struct usage *usage = &device->steady;
    int64_t span_ns = usage_recorded_span(usage);
    int64_t idle_ns = span_ns - usage->busy_ns;
    struct words but = words_of(
        "%s", !device->is_sampled && 10 * idle_ns >= span_ns ? "; but the GPU is often idle" : "");
    switch (device->verdict) {
    case VERDICT_SERIALIZED:
        return words_of("these streams %s; they overlap for %s of the time",
                        device->is_in_doubt ? "had room to run together, if their data allows it"
                                            : "could have run together and did not",
                        words_share(usage->overlap_ns, span_ns).text);
    case VERDICT_STARVED:
        return words_of("this program left the GPU idle, waiting for the host, most of the time");
    case VERDICT_IDLE:
        if (device->may_hide_work)
            return words_of("the trace has no work for %s of the time, but it lost records, so the "
                            "GPU may have been busy",
                            words_share(idle_ns, span_ns).text);
        break;
    case VERDICT_COPY_BOUND:
        return words_of(
            "copies take most of the time, so moving less data gains more than faster kernels%s",
            but.text);
    case VERDICT_FULL:
        return words_of("the kernels fill the GPU%s%s",
                        device->may_gain_from_streams ? " for most of their time"
                                                      : ", so streams cannot help",
                        but.text);
    case VERDICT_ONE_STREAM:
        return words_of("one stream runs at a time%s%s",
                        device->knows_room
                            ? ", with room to spare"
                            : "; the trace does not say whether there is room for more",
                        but.text);
    case VERDICT_OVERLAPPED:
        return words_of(
            "the streams run together for %s of the time, and nothing of note keeps them apart%s",
            words_share(usage->overlap_ns, span_ns).text, but.text);
    }
    return words_of("the GPU is idle for much of the time; the largest cause is %s",
                    cause_info(device->idle_cause)->name);
}

/* Their speeds, beside the link's. */
static struct words verdict_copies(const struct trace *trace, const struct device_overlap *device)
{
    const struct copy_load *load = &device->copies;
    struct words text = words_of("%s", "");
    double fastest = 0; /* over the link */
    for (unsigned direction = 0; direction < COPY_DIRECTION_COUNT; direction++) {
        if (10 * load->by_direction[direction].ns < load->copying_ns)
            continue;
        double speed =
            load->by_direction[direction].bytes / (double)load->by_direction[direction].ns;
        text = words_of("%s%s%s%s%s", text.text, *text.text ? ", " : "",
                        vocabulary_word(&copy_directions, direction), speed > 0 ? " at " : "",
                        speed > 0 ? words_bandwidth(speed).text : "");
        fastest = direction == COPY_TO_DEVICE || direction == COPY_TO_HOST ? greater(fastest, speed)
                                                                           : fastest;
    }
    struct host_link link = host_link_of(&trace->devices.items[device->device]);
    if (!*link.name || fastest <= 0 || fastest > link.peak_bytes_per_ns)
        return text;
    return words_of("%s; this GPU's link (%s) carries at most %s each way", text.text, link.name,
                    words_bandwidth(link.peak_bytes_per_ns).text);
}

static struct words short_place_of(const struct model *model, const struct finding *finding)
{
    uint32_t index = wait_site(model, &finding->evidence.example);
    const struct trace_site *site = finding->parts.all.count ? &finding->parts.all.items->place
                                    : index != NONE          ? &model->trace->sites.items[index]
                                                             : NULL;
    return site && site->function && *site->file
               ? words_of(" at %s:%" PRId64, words_cut(basename(site->file), 60).text, site->line)
               : words_of("%s", "");
}

static void print_one_offs(const struct model *model, const struct overlap *overlap,
                           const struct device_overlap *device)
{
    int64_t rest_ns = device->whole.span_ns - device->steady.span_ns;
    struct words reason = words_of("%s", "");
    array_each (finding, &overlap->findings)
        if (!*reason.text && finding->device == device->device &&
            finding->rank_class == CLASS_ONE_OFF && !start_up_needs_finding(overlap, device))
            reason = words_of(", above all %s%s", cause_info(finding->cause)->name,
                              short_place_of(model, finding).text);
    int64_t before_ns = device->steady.first_ns - device->whole.first_ns;
    int64_t after_ns = device->whole.last_ns - device->steady.last_ns;
    const char *label = before_ns > 4 * after_ns   ? "start-up"
                        : after_ns > 4 * before_ns ? "wind-down"
                                                   : "start-up and wind-down";
    if (rest_ns > 0)
        text_wrapped(STYLE_PLAIN, words_of("%s: ", label).text, "%s (%s of the trace)%s",
                     words_duration(rest_ns).text, words_share(rest_ns, device->whole.span_ns).text,
                     reason.text);
}

/* Goes by all the trace's operations, since a filter or another GPU may have the rest. */
static void print_run(const struct trace *trace)
{
    int64_t run_ns = 0;
    array_each (process, &trace->processes) {
        if (process->is_imported || process->is_partial)
            return;
        run_ns = max64(run_ns, process->length_ns);
    }
    int64_t span_ns = trace->last_ns - trace->first_ns;
    if (run_ns > SHORT_RUN_NS && (double)span_ns < LITTLE_OF_RUN * (double)run_ns)
        text_wrapped(STYLE_WARNING, "run: ",
                     "the GPU's work spans only %s of the %s from CUDA's start to the exit. The "
                     "shares and gains below leave out the rest",
                     words_share(span_ns, run_ns).text, words_duration(run_ns).text);
}

void render_verdict_text(const struct model *model, const struct overlap *overlap,
                         const struct device_overlap *device)
{
    const struct trace *trace = model->trace;
    text_styled(stdout, STYLE_STRONG, words_device(trace, device->device).text);
    text_line(": %s, %s", words_count(device->whole.streams, "stream", "streams").text,
              words_duration(device->whole.span_ns).text);
    if (device == overlap->devices.items)
        print_run(trace);
    print_one_offs(model, overlap, device);
    if (device->steady.no_work_ns)
        text_line("no-work: the program waited for work for %s, which all that follows leaves out",
                  words_duration(device->steady.no_work_ns).text);
    render_steps_line(trace, &device->steps);
    const struct communication *communication = &device->communication;
    if (communication->kernels)
        text_line("communication: %s in collectives, %s of it hidden behind compute",
                  words_duration(communication->total_ns).text,
                  words_share(communication->hidden_ns, communication->total_ns).text);
    if (10 * llabs(device->replayed_ns - device->steady.span_ns) > device->steady.span_ns)
        text_wrapped(STYLE_WARNING, "warning: ",
                     "a replay with nothing changed takes %s, so the gains below are rough",
                     words_duration(device->replayed_ns).text);
    if (copies_take_most_time(device))
        text_wrapped(STYLE_PLAIN, "copies: ", "%s", verdict_copies(trace, device).text);
    text_wrapped(style_of(device->verdict), words_of("%s: ", verdict_name(device->verdict)).text,
                 "%s", verdict_meaning(device).text);
    text_blank();
    render_time_split_text(trace, device);
}
