#include "viewer-cli/render/phrases/note_fields.h"

#include "viewer-cli/model/flaws/launches.h"
#include "viewer-cli/model/resources.h"
#include "viewer-cli/render/phrases/flaws.h"

#include <inttypes.h>
#include <string.h>

enum field {
    FIELD_OP,
    FIELD_TIME,
    FIELD_WAITED,
    FIELD_DURATION,
    FIELD_CALL,
    FIELD_BLOCKER,
    FIELD_AFTER_BLOCKER,
    FIELD_BLOCKER_WAVES,
    FIELD_BEHIND_IN_CHANNEL,
    FIELD_LAUNCH_COST,
    FIELD_CALLBACK_TIME,
    FIELD_DEADLOCK,
    FIELD_LACKING,
    FIELD_SHARED_CONFIG,
    FIELD_EVIDENCE,
    FIELD_PADDING,
    FIELD_BETTER_BLOCK,
    FIELD_WAVE,
    FIELD_OP_WORD,
    FIELD_TIME_ALONE,
    FIELD_SECOND_WAVE,
    FIELD_OP_NAME,
    FIELD_BLOCKER_NAME,
    FIELD_SHARED_TOGETHER,
    FIELD_SHARED_PER_SM,
    FIELD_CONNECTIONS,
};

static const char *const names[] = {
    [FIELD_OP] = "{op}",
    [FIELD_TIME] = "{time}",
    [FIELD_WAITED] = "{waited}",
    [FIELD_DURATION] = "{duration}",
    [FIELD_CALL] = "{call}",
    [FIELD_BLOCKER] = "{blocker}",
    [FIELD_AFTER_BLOCKER] = "{after_blocker}",
    [FIELD_BLOCKER_WAVES] = "{blocker_waves}",
    [FIELD_BEHIND_IN_CHANNEL] = "{behind_in_channel}",
    [FIELD_LAUNCH_COST] = "{launch_cost}",
    [FIELD_CALLBACK_TIME] = "{callback_time}",
    [FIELD_DEADLOCK] = "{deadlock}",
    [FIELD_LACKING] = "{lacking}",
    [FIELD_SHARED_CONFIG] = "{shared_config}",
    [FIELD_EVIDENCE] = "{evidence}",
    [FIELD_PADDING] = "{padding}",
    [FIELD_BETTER_BLOCK] = "{better_block}",
    [FIELD_WAVE] = "{wave}",
    [FIELD_OP_WORD] = "{op_word}",
    [FIELD_TIME_ALONE] = "{time_alone}",
    [FIELD_SECOND_WAVE] = "{second_wave}",
    [FIELD_OP_NAME] = "{op_name}",
    [FIELD_BLOCKER_NAME] = "{blocker_name}",
    [FIELD_SHARED_TOGETHER] = "{shared_together}",
    [FIELD_SHARED_PER_SM] = "{shared_per_sm}",
    [FIELD_CONNECTIONS] = "{connections}",
};

/* Those that a cause's help may have, for when there is no trace. */
static const char *const general_values[COUNT_OF(names)] = {
    [FIELD_PADDING] = "the odd size, so that a row takes a multiple of 16 bytes",
    [FIELD_BETTER_BLOCK] = "64 to 256",
    [FIELD_OP_WORD] = "KERNEL",
    [FIELD_OP_NAME] = "the kernel",
};

static struct words note_lacking(unsigned lacking)
{
    struct words list = words_of("%s", "");
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        if (lacking & 1U << limiter)
            list = words_of("%s%s%s", list.text,
                            !*list.text              ? ""
                            : lacking >> limiter > 1 ? ", "
                                                     : " and ",
                            words_limiter(limiter));
    return list;
}

static struct words blocker_of(const struct model *model, const struct wait *wait)
{
    return wait->blocker == NONE ? words_of("earlier work")
                                 : words_op_in_full(model->trace, wait->blocker);
}

static struct words waves_of(const struct footprint *footprint)
{
    return words_of("%s, and %" PRId64 " fit at once (%d per SM, %.0f%% occupancy): %s",
                    words_count(footprint->blocks, "block", "blocks").text, footprint->wave_blocks,
                    footprint->occupancy.blocks_per_sm, 100 * footprint->occupancy.fraction,
                    words_count(footprint_waves(footprint), "wave", "waves").text);
}

static struct words place_in_channel(const struct model *model, const struct wait *wait)
{
    const struct trace_placement *placement = trace_placement_of(model->trace, wait->op);
    if (placement->channel == NONE)
        return words_of("behind %s, which probably shares its channel",
                        blocker_of(model, wait).text);
    return words_of("in channel %" PRId64 ", behind %s", placement->channel_id,
                    blocker_of(model, wait).text);
}

static struct words shared_config_of(const struct model *model, uint32_t op)
{
    return words_of("%s%s",
                    trace_op_config_of(model->trace, op)->shared_config_bytes ? "" : "likely ",
                    words_bytes(model_footprint(model, op)->shared_config_bytes).text);
}

static struct words value_of(const struct model *model, const struct wait *wait, enum field field)
{
    const struct trace *trace = model->trace;
    const struct footprint *footprint = model_footprint(model, wait->op);
    int64_t duration_ns = trace->ops.items[wait->op].end_ns - trace->ops.items[wait->op].start_ns;
    switch (field) {
    case FIELD_OP:
        return words_op_in_full(trace, wait->op);
    case FIELD_TIME:
        return words_duration(wait->waited_ns);
    case FIELD_WAITED:
        return wait->waited_ns ? words_of("waited %s", words_duration(wait->waited_ns).text)
                               : words_of("would wait");
    case FIELD_DURATION:
        return words_duration(duration_ns);
    case FIELD_CALL:
        return wait->held_by == NONE ? words_of("a call") : words_call(trace, wait->held_by);
    case FIELD_BLOCKER:
        return blocker_of(model, wait);
    case FIELD_AFTER_BLOCKER:
        return wait->blocker == NONE ? words_of(" by the host, another process or a running kernel")
                                     : words_of(" after %s", blocker_of(model, wait).text);
    case FIELD_BLOCKER_WAVES:
        return waves_of(model_footprint(model, wait->blocker));
    case FIELD_BEHIND_IN_CHANNEL:
        return place_in_channel(model, wait);
    case FIELD_LAUNCH_COST:
        return words_duration(model->call_cost_ns);
    case FIELD_CALLBACK_TIME:
        return words_duration(model_callback_ns(model, wait->held_by));
    case FIELD_DEADLOCK:
        return words_of("%s", model->ops[wait->op].may_deadlock
                                  ? ". If that kernel was waiting for this one, only a timeout "
                                    "ended it: this can deadlock"
                                  : "");
    case FIELD_LACKING:
        return note_lacking(wait->lacking);
    case FIELD_SHARED_CONFIG:
        return shared_config_of(model, wait->blocker);
    case FIELD_EVIDENCE: /* is too long for words */
        break;
    case FIELD_PADDING:
        return words_padding(model, wait->op);
    case FIELD_BETTER_BLOCK:
        return words_of("%" PRId64, launch_better_block(model, wait->op));
    case FIELD_WAVE:
        return words_of("%" PRId64, footprint->wave_blocks);
    case FIELD_OP_WORD:
        return words_plain_name(trace, trace_op_config_of(trace, wait->op));
    case FIELD_TIME_ALONE:
        return words_duration(duration_ns - wait->waited_ns);
    case FIELD_SECOND_WAVE:
        return wait->needs_second_wave
                   ? words_of(". Its %" PRId64
                              " blocks fit the empty GPU at once, but here it needs a second wave",
                              footprint->blocks)
                   : words_of("%s", "");
    case FIELD_OP_NAME:
        return words_op(trace, wait->op);
    case FIELD_BLOCKER_NAME:
        return words_op(trace, wait->blocker);
    case FIELD_SHARED_TOGETHER:
        return words_bytes(
            footprint->occupancy.taken[LIMITER_SHARED_MEMORY] +
            model_footprint(model, wait->blocker)->occupancy.taken[LIMITER_SHARED_MEMORY]);
    case FIELD_SHARED_PER_SM:
        return words_bytes(resources_limits_of(model, wait->op)->arch.shared_bytes);
    case FIELD_CONNECTIONS:
        return words_of("%.8s", trace_setting_of(trace, trace_stream_of(trace, wait->op)->process,
                                                 "CUDA_DEVICE_MAX_CONNECTIONS"));
    }
    return words_of("%s", "");
}

static void append_value(char **note, const struct model *model, const struct wait *wait,
                         enum field field)
{
    if (!wait) {
        assert(general_values[field]);
        text_append(note, "%s", general_values[field]);
    } else if (field == FIELD_EVIDENCE) {
        char *evidence = flaw_evidence(model, wait);
        text_append(note, "%s", evidence);
        free(evidence);
    } else {
        text_append(note, "%s", value_of(model, wait, field).text);
    }
}

char *note_fill(const struct model *model, const struct wait *wait, const char *template)
{
    char *note = text_copy("");
    for (const char *at = template; *at;) {
        size_t length = strcspn(at, "{");
        size_t field = 0;
        while (field < COUNT_OF(names) &&
               strncmp(at + length, names[field], strlen(names[field])) != 0)
            field++;
        bool has_field = field < COUNT_OF(names);
        assert(has_field || !at[length]);
        text_append(&note, "%.*s", (int)length, at);
        if (has_field)
            append_value(&note, model, wait, (enum field)field);
        at += has_field ? length + strlen(names[field]) : strlen(at);
    }
    return note;
}
