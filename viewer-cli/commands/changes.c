#include "viewer-cli/commands/changes.h"

#include "viewer-cli/analysis/waits/lookup.h"

#include <string.h>

#define LARGEST_SCALE 100

enum {
    MOST_STREAMS = 1024,
    HIGH_PRIORITY = -100, /* above any that CUDA has */
};

static bool read_causes(struct invocation *invocation, cause_set *causes)
{
    if (!option_causes(invocation, "remove", causes))
        return false;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (*causes & CAUSE_BIT(cause) && cause_has(cause, CAUSE_NO_FIX) &&
            cause != CAUSE_LATE_RANK)
            return fail(&invocation->error, "%s has no fix that a replay could try",
                        cause_info(cause)->name);
    return true;
}

/* Returns a new string: what comes before the last '='. Names can hold one too. */
static char *split_setting(const char *text, const char **value)
{
    const char *sign = strrchr(text, '=');
    *value = sign ? sign + 1 : "";
    return text_format("%.*s", sign ? (int)(sign - text) : 0, text);
}

static bool read_scale(struct error *error, const struct trace *trace, const char *text,
                       struct changes *changes)
{
    const char *value;
    char *kernel = split_setting(text, &value);
    char *end;
    double factor = strtod(value, &end);
    bool *op_configs = NULL;
    if (!*kernel || end == value || *end || !(factor >= 0 && factor <= LARGEST_SCALE))
        error_set(error, "--scale takes KERNEL=FACTOR, with a factor from 0 to %d, not '%s'",
                  LARGEST_SCALE, text);
    else
        op_configs = lookup_kernels(trace, kernel, error);
    free(kernel);
    if (!op_configs)
        return false;
    for (size_t op_config = 0; op_config < trace->op_configs.count; op_config++)
        changes->scales[op_config] = op_configs[op_config] ? factor : changes->scales[op_config];
    free(op_configs);
    changes->scenario.scales = changes->scales;
    return true;
}

static bool read_priority(struct error *error, const struct trace *trace, const char *text,
                          struct changes *changes)
{
    const char *value;
    char *name = split_setting(text, &value);
    bool is_high = strcmp(value, "high") == 0;
    bool *streams = NULL;
    if (!is_high && strcmp(value, "low") != 0)
        error_set(error, "--priority takes STREAM=high or STREAM=low, not '%s'", text);
    else
        streams = lookup_streams(trace, name, error);
    free(name);
    if (!streams)
        return false;
    for (size_t stream = 0; stream < trace->streams.count; stream++)
        if (streams[stream])
            changes->priorities[stream] = is_high ? HIGH_PRIORITY : 0;
    free(streams);
    changes->scenario.priorities = changes->priorities;
    return true;
}

static bool read_independent(struct error *error, const struct model *model, const char *text,
                             struct scenario *scenario)
{
    if (strcmp(text, "all") != 0)
        return lookup_site(model, text, &scenario->independent, error);
    scenario->all_is_independent = true;
    return true;
}

bool changes_read_kernels(struct invocation *invocation, const struct trace *trace,
                          struct changes *changes)
{
    changes->scales = memory_zeroed(trace->op_configs.count, sizeof *changes->scales);
    changes->priorities = memory_zeroed(trace->streams.count, sizeof *changes->priorities);
    for (size_t op_config = 0; op_config < trace->op_configs.count; op_config++)
        changes->scales[op_config] = 1;
    for (size_t stream = 0; stream < trace->streams.count; stream++)
        changes->priorities[stream] = trace->streams.items[stream].priority;

    struct error *error = &invocation->error;
    bool ok = true;
    array_each (option, &invocation->options)
        if ((strcmp(option->name, "scale") == 0 &&
             !read_scale(error, trace, option->value, changes)) ||
            (strcmp(option->name, "priority") == 0 &&
             !read_priority(error, trace, option->value, changes)))
            ok = false;
    return ok;
}

bool changes_read_sites(struct invocation *invocation, const struct model *model,
                        struct changes *changes)
{
    struct error *error = &invocation->error;
    bool ok = true;
    array_each (option, &invocation->options)
        if ((strcmp(option->name, "independent") == 0 &&
             !read_independent(error, model, option->value, &changes->scenario)) ||
            (strcmp(option->name, "at") == 0 &&
             !lookup_site(model, option->value, &changes->scenario.target_calls, error)))
            ok = false;
    return ok;
}

bool changes_read_plain(struct invocation *invocation, struct scenario *scenario)
{
    bool has_site = option_value(invocation, "at");
    if (!read_causes(invocation, has_site ? &scenario->removed_at_targets : &scenario->removed))
        return false;
    if (scenario->removed_at_targets & CAUSE_BIT(CAUSE_LATE_RANK))
        return fail(&invocation->error, "late-rank is at no site; --rank chooses a rank");
    if (has_site && !scenario->removed_at_targets)
        return fail(&invocation->error, "--at needs --remove, to say what goes there");

    int64_t streams = 0;
    int64_t connections = 0;
    if (!option_bounded(invocation, "streams", 1, MOST_STREAMS, &streams) ||
        !option_bounded(invocation, "connections", 1, MAX_CONNECTIONS, &connections))
        return false;
    scenario->streams = (uint32_t)streams;
    scenario->connections = (uint32_t)connections;
    scenario->removed |= streams ? CAUSE_BIT(CAUSE_STREAM_ORDER) : 0;
    return true;
}

void changes_free(struct changes *changes)
{
    free(changes->scales);
    free(changes->priorities);
    call_set_free(&changes->scenario.target_calls);
    call_set_free(&changes->scenario.independent);
}
