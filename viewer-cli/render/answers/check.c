#include "viewer-cli/render/answers/check.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/common.h"

#include <inttypes.h>

static const char *const rule_names[] = {
    [FAILURE_EMPTY] = "complete",
    [FAILURE_INCOMPLETE] = "complete",
    [FAILURE_UNFIT_BASELINE] = "baseline",
    [FAILURE_UNLIKE_BASELINE] = "baseline",
    [FAILURE_FINDING] = "forbid",
    [FAILURE_CALL] = "forbid",
    [FAILURE_IDLE] = "max-idle",
    [FAILURE_OVERLAP] = "min-overlap",
    [FAILURE_NEW_SITE] = "baseline",
    [FAILURE_REGISTERS] = "baseline",
    [FAILURE_PROGRAM] = "ending",
    [FAILURE_MEMORY] = "max-memory",
    [FAILURE_UNKNOWN_MEMORY] = "max-memory",
    [FAILURE_GROWTH] = "max-growth",
    [FAILURE_UNKNOWN_GROWTH] = "max-growth",
};

static char *describe_site(const struct failure *failure)
{
    const struct blocking_site *site = failure->site;
    return text_format("%s%s: %s blocks %s%s%s", failure->kind == FAILURE_NEW_SITE ? "new " : "",
                       cause_info(site->cause)->name, site->call,
                       words_count(site->count, "time", "times").text, *site->place ? " at " : "",
                       site->place);
}

static char *describe_share(const struct failure *failure, double limit)
{
    const struct device_summary *device = failure->device;
    bool is_idle = failure->kind == FAILURE_IDLE;
    const struct usage *usages[] = {&device->whole, &device->steady};
    struct words shares[2];
    for (int i = 0; i < 2; i++)
        shares[i] =
            words_share(is_idle ? usages[i]->span_ns - usages[i]->busy_ns : usages[i]->overlap_ns,
                        usages[i]->span_ns);
    return text_format(
        "GPU %" PRId64 " is %s for %s of the time, %s %g%%%s", device->id,
        is_idle ? "idle" : "overlapped", shares[0].text, is_idle ? "over" : "under", limit,
        device->steady.span_ns < device->whole.span_ns
            ? words_of(" (%s of the steady state, which --range or --from can select)",
                       shares[1].text)
                  .text
            : "");
}

static const struct memory_line *memory_line_of(const struct failure *failure)
{
    return failure->kind == FAILURE_GROWTH ? &failure->memory->growth_line
                                           : &failure->memory->peak_line;
}

static const char *site_of(const struct failure *failure)
{
    if (failure->memory)
        return memory_line_of(failure)->site;
    return failure->site && *failure->site->place ? failure->site->place : NULL;
}

static char *describe_memory(const struct failure *failure, int64_t most_bytes)
{
    const struct memory_summary *memory = failure->memory;
    bool grows = failure->kind == FAILURE_GROWTH;
    const struct memory_line *line = memory_line_of(failure);
    char *text = text_format("GPU %" PRId64 "'s allocations %s %s%s, over %s", memory->id,
                             grows ? "grow by" : "peak at",
                             words_bytes(grows ? memory->growth_bytes : memory->peak_bytes).text,
                             grows ? " a step" : "", words_bytes(most_bytes).text);
    if (line->site)
        text_append(&text, "; the most is from %s", line->site);
    if (line->caller)
        text_append(&text, ", called from %s", line->caller);
    return text;
}

static char *describe(const struct check_rules *rules, const struct failure *failure)
{
    switch (failure->kind) {
    case FAILURE_PROGRAM:
        return text_copy("the program did not end well");
    case FAILURE_EMPTY:
        return text_copy("there is no GPU work to check");
    case FAILURE_INCOMPLETE:
        return text_copy("the trace is incomplete, so it could hide a failure");
    case FAILURE_UNFIT_BASELINE:
        return text_copy(
            "the baseline is empty or incomplete, or its program failed; record it again");
    case FAILURE_UNLIKE_BASELINE:
        return text_copy(
            "only one of the two traces has call sites; record both with the same tool");
    case FAILURE_FINDING: {
        const struct cause_summary *cause = &failure->device->causes[failure->cause];
        return text_format("%s costs about %s (%s) on GPU %" PRId64,
                           cause_info(failure->cause)->name, words_duration(cause->gain_ns).text,
                           words_share(cause->gain_ns, cause->span_ns).text, failure->device->id);
    }
    case FAILURE_IDLE:
        return describe_share(failure, rules->most_idle_percent);
    case FAILURE_OVERLAP:
        return describe_share(failure, rules->least_overlap_percent);
    case FAILURE_MEMORY:
        return describe_memory(failure, rules->most_bytes);
    case FAILURE_GROWTH:
        return describe_memory(failure, rules->most_growth_bytes);
    case FAILURE_UNKNOWN_MEMORY:
        return text_copy("the trace lacks some or all of the allocations; see \"ktrace memory\"");
    case FAILURE_UNKNOWN_GROWTH:
        return text_copy("the trace lacks allocations, or has too few steps to show growth; see "
                         "\"ktrace memory\"");
    case FAILURE_REGISTERS:
        return text_format("`%s` went from %" PRId64 " to %" PRId64
                           " registers, which lowers its occupancy to %.0f%%",
                           words_kernel_name(failure->after->short_name, 60).text,
                           failure->before->needs.registers, failure->after->needs.registers,
                           100 * failure->after->occupancy);
    default:
        return describe_site(failure);
    }
}

static void failure_json(const struct failure *failure, const char *message)
{
    json_object(NULL);
    json_text("gate", rule_names[failure->kind]);
    json_text("message", message);
    json_text("cause", failure->cause ? cause_info(failure->cause)->name : NULL);
    if (failure->memory)
        json_int("device", failure->memory->id);
    else
        json_int_if("device", failure->device, failure->device ? failure->device->id : 0);
    json_text("site", site_of(failure));
    json_text("kernel", failure->after ? failure->after->name : NULL);
    json_object_end();
}

void render_check(const struct health *health, const struct check_rules *rules,
                  const failure_list *failures, bool as_json)
{
    if (as_json) {
        json_begin();
        render_health_json(health);
        json_bool("passed", !failures->count);
        json_array("failures");
    } else {
        render_health_text(health);
    }
    array_each (failure, failures) {
        char *message = describe(rules, failure);
        if (as_json)
            failure_json(failure, message);
        else
            text_wrapped(STYLE_BAD, words_of("failed %s: ", rule_names[failure->kind]).text, "%s",
                         message);
        free(message);
    }
    if (as_json) {
        json_array_end();
        json_end();
    } else if (!failures->count) {
        text_styled(stdout, STYLE_GOOD, "passed");
        text_blank();
    }
}
