#include "viewer-cli/analysis/waits/lookup.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/waits/sites.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum match {
    MATCH_NONE,
    MATCH_PART,
    MATCH_WHOLE,
};

static bool is_named(const char *text, const char *name)
{
    return strcmp(text, name) == 0 || fnmatch(text, name, 0) == 0;
}

static enum match match_kernel(const struct trace_name *name, const char *text)
{
    char *short_name = signature_shorten(name->text);
    bool is_whole =
        is_named(text, name->text) || is_named(text, name->symbol) || is_named(text, short_name);
    short_name[strcspn(short_name, "<")] = '\0';
    is_whole |= is_named(text, short_name);
    free(short_name);
    if (is_whole)
        return MATCH_WHOLE;
    return *text && strstr(name->text, text) ? MATCH_PART : MATCH_NONE;
}

bool *lookup_kernels(const struct trace *trace, const char *text, struct error *error)
{
    enum match *matches = memory_zeroed(trace->op_configs.count, sizeof *matches);
    enum match best = MATCH_NONE;
    for (size_t index = 0; index < trace->op_configs.count; index++) {
        const struct trace_op_config *op_config = &trace->op_configs.items[index];
        if (op_config->kind == OP_KERNEL && op_config->name != NONE)
            matches[index] = match_kernel(&trace->names.items[op_config->name], text);
        best = matches[index] > best ? matches[index] : best;
    }
    bool *found = best ? memory_zeroed(trace->op_configs.count, sizeof *found) : NULL;
    for (size_t index = 0; found && index < trace->op_configs.count; index++)
        found[index] = matches[index] == best;
    free(matches);
    if (!found)
        error_set(error, "the trace has no kernel named '%s'; \"ktrace kernels\" lists them", text);
    return found;
}

static bool is_one_kernel(const struct trace *trace, const int64_t *op_config_ns, uint32_t chosen,
                          const char *text, struct error *error)
{
    uint32_t name = trace->op_configs.items[chosen].name;
    for (size_t index = 0; index < trace->op_configs.count; index++) {
        uint32_t other = trace->op_configs.items[index].name;
        if (op_config_ns[index] && other != name)
            return fail(error, "'%s' names several kernels, such as '%.300s' and '%.300s'", text,
                        trace->names.items[name].text, trace->names.items[other].text);
    }
    return true;
}

uint32_t lookup_kernel(const struct trace *trace, const struct op_config_time *times,
                       const char *text, struct error *error)
{
    bool *matches = lookup_kernels(trace, text, error);
    if (!matches)
        return NONE;
    int64_t *op_config_ns = memory_zeroed(trace->op_configs.count, sizeof *op_config_ns);
    uint32_t chosen = NONE;
    for (uint32_t op_config = 0; op_config < trace->op_configs.count; op_config++) {
        op_config_ns[op_config] =
            matches[op_config] ? times[op_config].total_ns + times[op_config].count : 0;
        if (op_config_ns[op_config] > (chosen == NONE ? 0 : op_config_ns[chosen]))
            chosen = op_config;
    }
    if (chosen == NONE)
        error_set(error, "the filters leave out every launch of '%s'", text);
    else if (!is_one_kernel(trace, op_config_ns, chosen, text, error))
        chosen = NONE;
    free(op_config_ns);
    free(matches);
    return chosen;
}

bool *lookup_streams(const struct trace *trace, const char *text, struct error *error)
{
    bool *found = memory_zeroed(trace->streams.count, sizeof *found);
    bool any = false;
    for (size_t index = 0; index < trace->streams.count; index++) {
        const struct trace_stream *stream = &trace->streams.items[index];
        char name[64];
        snprintf(name, sizeof name, "%" PRId64 "/%" PRId64,
                 trace->processes.items[stream->process].pid, stream->id);
        found[index] = strcmp(text, name) == 0 || strcmp(text, strchr(name, '/') + 1) == 0;
        any |= found[index];
    }
    if (any)
        return found;
    free(found);
    error_set(error, "the trace has no stream '%s'; \"ktrace info\" lists them", text);
    return NULL;
}

/* A file's folders can be left out from the front. */
static bool is_site(const struct trace_site *site, const char *text)
{
    char *whole = site_text(site);
    size_t place_length =
        strlen(whole) - (*site->function ? strlen(" in ") + strlen(site->function) : 0);
    bool is_match = *text && strcmp(text, site->function) == 0;
    for (const char *at = whole; at && at < whole + place_length;
         at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL) {
        size_t length = place_length - (size_t)(at - whole);
        is_match |=
            strcmp(at, text) == 0 || (strlen(text) == length && strncmp(at, text, length) == 0);
    }
    free(whole);
    return is_match;
}

static bool add_program_sites(const struct model *model, const char *text, struct call_set *set)
{
    const struct trace *trace = model->trace;
    bool *chosen = memory_zeroed(trace->sites.count, sizeof *chosen);
    for (size_t site = 0; site < trace->sites.count; site++)
        chosen[site] = is_site(&trace->sites.items[site], text);
    bool any = sites_add_calls(model, chosen, set);
    array_each (info, &trace->call_infos)
        any |= info->site != NONE && chosen[info->site];
    free(chosen);
    return any;
}

/* For a place that is no site: a library's line, a caller or an operator. */
static bool add_calls_under(const struct model *model, const char *text, struct call_set *set)
{
    const struct trace *trace = model->trace;
    bool *is_under = memory_zeroed(trace->frames.count, sizeof *is_under);
    for (size_t at = 0; at < trace->frames.count; at++) {
        const struct trace_frame *frame = &trace->frames.items[at];
        struct trace_site site = frame_as_site(frame);
        char *name = frame_plain_name(frame->function);
        is_under[at] = (frame->parent != NONE && is_under[frame->parent]) ||
                       (*name && strcmp(name, text) == 0) || is_site(&site, text);
        free(name);
    }
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        const struct sleep *sleep = model_sleep_before(model, call);
        uint32_t frame = trace_call_info_of(trace, call)->frame;
        uint32_t slept_at = sleep ? trace->samples.items[sleep->sample].frame : NONE;
        set->calls[call] |=
            (frame != NONE && is_under[frame]) || (slept_at != NONE && is_under[slept_at]);
    }
    bool any = false;
    array_each (info, &trace->call_infos)
        any |= info->frame != NONE && is_under[info->frame];
    free(is_under);
    return any;
}

bool lookup_site(const struct model *model, const char *text, struct call_set *set,
                 struct error *error)
{
    const struct trace *trace = model->trace;
    if (!set->calls)
        *set = call_set_create(trace);
    if (add_program_sites(model, text, set))
        return true;
    bool *call_infos = memory_zeroed(trace->call_infos.count, sizeof *call_infos);
    bool any = false;
    for (size_t info = 0; info < trace->call_infos.count; info++)
        any |= call_infos[info] = api_is_named(trace->call_infos.items[info].name, text);
    for (uint32_t call = 0; call < trace->calls.count; call++)
        set->calls[call] |= call_infos[trace->calls.items[call].info];
    free(call_infos);

    struct error ignored = {0};
    bool *kernels = any ? NULL : lookup_kernels(trace, text, &ignored);
    any = any || kernels || add_calls_under(model, text, set);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        set->ops[op] |=
            kernels ? kernels[row->op_config] : row->call != NONE && set->calls[row->call];
        if (set->ops[op] && row->call != NONE)
            set->calls[row->call] = true;
    }
    free(kernels);
    return any || fail(error,
                       "the trace has no site '%s'; give FILE:LINE as \"ktrace overlap\" shows it, "
                       "a function, a CUDA call or a kernel",
                       text);
}
