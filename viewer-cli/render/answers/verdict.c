#include "viewer-cli/render/answers/verdict.h"

#include "viewer-cli/model/host_link.h"
#include "viewer-cli/render/answers/steps.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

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
    struct words idle =
        words_of("the GPU is idle for %s of the %s", words_share(idle_ns, span_ns).text,
                 usage->span_ns < device->whole.span_ns ? "steady state" : "time");
    struct words but = !device->is_sampled && 10 * idle_ns >= span_ns
                           ? words_of("; but the GPU is idle for %s of the time",
                                      words_share(idle_ns, span_ns).text)
                           : words_of("%s", "");
    switch (device->verdict) {
    case VERDICT_SERIALIZED:
        return words_of(device->is_in_doubt
                            ? "these streams had room to run together, if their data allows it"
                            : "these streams could have run together and did not");
    case VERDICT_STARVED:
        return words_of("this program left the GPU idle, waiting for the host, most of the time");
    case VERDICT_IDLE:
        return words_of("%s; the largest cause is %s", idle.text,
                        cause_info(device->idle_cause)->name);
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
    return idle;
}

/* Their share of the time and their speeds, beside the link's. */
static struct words verdict_copies(const struct trace *trace, const struct device_overlap *device)
{
    const struct copy_load *load = &device->copies;
    struct words text = words_of(
        "%s of the time", words_share(load->copying_ns, usage_recorded_span(&device->steady)).text);
    double fastest = 0; /* over the link */
    for (unsigned direction = 0; direction < COPY_DIRECTION_COUNT; direction++) {
        if (10 * load->by_direction[direction].ns < load->copying_ns)
            continue;
        double speed =
            load->by_direction[direction].bytes / (double)load->by_direction[direction].ns;
        text = words_of("%s, %s at %s", text.text, vocabulary_word(&copy_directions, direction),
                        words_bandwidth(speed).text);
        fastest = direction == COPY_TO_DEVICE || direction == COPY_TO_HOST ? greater(fastest, speed)
                                                                           : fastest;
    }
    struct host_link link = host_link_of(&trace->devices.items[device->device].arch);
    if (!link.name || fastest <= 0 || fastest > link.peak_bytes_per_ns)
        return text;
    return words_of("%s; this GPU's link (%s) carries at most %s each way", text.text, link.name,
                    words_bandwidth(link.peak_bytes_per_ns).text);
}

static struct words split_of(const struct usage *usage)
{
    return words_of("idle %s, one stream %s, overlapped %s",
                    words_share(usage->span_ns - usage->busy_ns, usage->span_ns).text,
                    words_share(usage->busy_ns - usage->overlap_ns, usage->span_ns).text,
                    words_share(usage->overlap_ns, usage->span_ns).text);
}

/* Where the steady state is the lesser part of a trace, the reader will ask about the rest. */
static void print_one_offs(const struct overlap *overlap, const struct device_overlap *device)
{
    int64_t rest_ns = device->whole.span_ns - device->steady.span_ns;
    array_each (finding, &overlap->findings) {
        if (finding->device != device->device || finding->rank_class != CLASS_ONE_OFF ||
            rest_ns <= device->steady.span_ns)
            continue;
        text_line("%s: %s of the trace, above all %s (%s, holding up %s)",
                  2 * (device->steady.first_ns - device->whole.first_ns) > rest_ns ? "start-up"
                                                                                   : "wind-down",
                  words_share(rest_ns, device->whole.span_ns).text,
                  cause_info(finding->cause)->name,
                  words_of("%s%s", finding->gain.is_ceiling ? "at most " : "",
                           words_duration(finding->gain.ns).text)
                      .text,
                  words_op_count(finding->evidence.ops).text);
        return;
    }
}

void render_verdict_text(const struct trace *trace, const struct overlap *overlap,
                         const struct device_overlap *device)
{
    text_styled(stdout, STYLE_STRONG, words_device(trace, device->device).text);
    text_line(": %s, %s.  %s", words_count(device->whole.streams, "stream", "streams").text,
              words_duration(device->whole.span_ns).text, split_of(&device->whole).text);
    if (device->steady.span_ns < device->whole.span_ns)
        text_line("steady state: %s from %s.  %s", words_duration(device->steady.span_ns).text,
                  words_moment(device->steady.first_ns).text, split_of(&device->steady).text);
    if (device->steady.no_work_ns)
        text_line("no-work: the program waited for work for %s, which all that follows leaves out",
                  words_duration(device->steady.no_work_ns).text);
    print_one_offs(overlap, device);
    render_steps_line(trace, &device->steps);
    const struct communication *communication = &device->communication;
    if (communication->kernels)
        text_line("communication: %s in collectives, %s of it hidden behind compute and %s exposed",
                  words_duration(communication->total_ns).text,
                  words_share(communication->hidden_ns, communication->total_ns).text,
                  words_duration(communication->total_ns - communication->hidden_ns).text);
    if (10 * (communication->total_ns - communication->hidden_ns) > device->steady.span_ns)
        text_line("  That may be waiting for a late rank, which gains below leave out: see "
                  "\"ktrace ranks\".");
    if (10 * llabs(device->replayed_ns - device->steady.span_ns) > device->steady.span_ns)
        text_wrapped(STYLE_WARNING, "warning: ",
                     "a replay with nothing changed takes %s, so the gains below are rough",
                     words_duration(device->replayed_ns).text);
    if (copies_take_most_time(device))
        text_wrapped(STYLE_PLAIN, "copies: ", "%s", verdict_copies(trace, device).text);
    text_wrapped(style_of(device->verdict), words_of("%s: ", verdict_name(device->verdict)).text,
                 "%s", verdict_meaning(device).text);
}
