#include "viewer-cli/render/phrases/data.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/sites.h"

#include <inttypes.h>
#include <string.h>

enum {
    SHOWN_KEPT = 2
};

const char *data_name(enum data data)
{
    static const char *const names[] = {"none", "shared", "unknown", "read-back", "shared"};
    return names[data];
}

static struct words words_site(const struct trace *trace, const char *lead, uint32_t index)
{
    if (index == NONE)
        return words_of("%s", "");
    const struct trace_site *site = &trace->sites.items[index];
    char *text = *site->file ? text_format("%s:%" PRId64, basename(site->file), site->line)
                             : site_text(site);
    struct words words = words_of("%s%s", lead, words_cut(text, 120).text);
    free(text);
    return words;
}

static struct words words_buffer(const struct trace *trace, uint32_t index)
{
    const struct trace_buffer *buffer = &trace->buffers.items[index];
    return words_of("the %s %s", words_bytes(buffer->bytes).text,
                    buffer->site == NONE ? words_of("of buffer %" PRId64, buffer->id).text
                                         : words_site(trace, "allocated at ", buffer->site).text);
}

struct words data_of_region(const struct trace *trace, const struct trace_region *region)
{
    static const char *const verbs[] = {[ACCESS_TABLE] = "takes addresses from",
                                        [ACCESS_READ] = "reads",
                                        [ACCESS_WRITE] = "writes",
                                        [ACCESS_MAY_WRITE] = "may write"};
    bool is_pageable = region->buffer == NONE;
    return words_of("%s %s%s", region->access < COUNT_OF(verbs) ? verbs[region->access] : "names",
                    is_pageable ? "pageable memory" : words_buffer(trace, region->buffer).text,
                    is_pageable || !region->offset
                        ? ""
                        : words_of(", from %s on", words_bytes(region->offset).text).text);
}

static char *describe_conflict(const struct trace *trace, const struct conflict *conflict)
{
    struct words after = words_op(trace, conflict->after);
    struct words buffer = words_buffer(trace, conflict->buffer);
    int64_t before = trace->ops.items[conflict->before].id;
    if (conflict->doubt == WRITES_IN_DOUBT)
        return text_format("%s and op %" PRId64 " both name %s. Do they only read it?", after.text,
                           before, buffer.text);
    if (conflict->doubt == BOUNDS_IN_DOUBT)
        return text_format("%s and op %" PRId64 " name parts of %s. Do those parts overlap?",
                           after.text, before, buffer.text);
    /* A kernel that is given a pointer which is not constant may only read it. */
    bool feeds = conflict->after_access == ACCESS_READ;
    return text_format("%s %s %s, which op %" PRId64 " %s", after.text,
                       feeds                                    ? "reads"
                       : conflict->after_access == ACCESS_WRITE ? "writes"
                                                                : "may write",
                       buffer.text, before,
                       conflict->before_access == ACCESS_READ             ? "read"
                       : feeds || conflict->before_access == ACCESS_WRITE ? "wrote"
                                                                          : "may have written");
}

/* The operation nearest to the wait that may use memory which it does not name, or NONE. */
static uint32_t opaque_op_near(const struct model *model, uint32_t op)
{
    for (uint32_t distance = 0; distance < LOOK_BACK_OPS; distance++) {
        if (distance <= op && model_is_opaque(model, op - distance))
            return op - distance;
        if (op + distance < model->trace->ops.count && model_is_opaque(model, op + distance))
            return op + distance;
    }
    return NONE;
}

static const char *meaning_of(enum opacity opacity)
{
    switch (opacity) {
    case OPACITY_UNEXAMINED:
        return "may use any memory: recording began late, or an older ktrace made this trace";
    case OPACITY_VARIABLES:
        return "may use the variables of its module";
    case OPACITY_CODE:
        return "calls other code, or uses textures or bulk copies";
    case OPACITY_LOADS:
        return "may take addresses from its buffers";
    case OPACITY_POINTER:
        return "is given a pointer that is not the start of a buffer";
    case OPACITY_GRAPH:
        return "is in a graph whose other nodes do work that is not recorded";
    case OPACITY_SHARED:
        return "uses memory that may have other addresses or other users";
    case OPACITY_UNORDERED:
        return "shares a buffer with work that runs beside it";
    case OPACITY_UNNAMED:
    case OPACITY_NONE:
        break;
    }
    return "may use memory that the trace does not show";
}

static char *describe_doubt(const struct model *model, const struct wait *wait)
{
    if (!model->trace->touch_sets.count)
        return text_copy("unknown, as this trace names no buffers");
    uint32_t op = opaque_op_near(model, wait->op);
    if (op == NONE)
        return text_copy("unknown, as the host, or work that the trace does not show, may refill, "
                         "free or use the memory");
    return text_format("unknown, as %s %s", words_op(model->trace, op).text,
                       meaning_of(model->ops[op].opacity));
}

char *data_of_wait(const struct model *model, const struct wait *wait)
{
    if (!cause_has(wait->cause, CAUSE_ORDERS))
        return NULL;
    enum data data = wait_data(model, wait);
    const struct conflict *conflict = wait_conflict(model, wait);
    if (data == DATA_READ_BACK)
        return text_copy("the host receives data here. Does it need that before it goes on?");
    if (conflict && (data == DATA_UNKNOWN) == (conflict->doubt != CERTAIN))
        return describe_conflict(model->trace, conflict);
    if (data == DATA_NONE)
        return text_copy("the two sides share no buffer");
    if (data != DATA_UNKNOWN)
        return text_copy("it hands over the input or the result of a collective");
    return describe_doubt(model, wait);
}

char *data_of_finding(const struct model *model, const struct finding *finding)
{
    const struct evidence *evidence = &finding->evidence;
    char *text = data_of_wait(model, evidence->data ? &evidence->data_example : &evidence->example);
    if (!text || !finding->needed_waits || data_is_doubtful(evidence->data))
        return text;
    char *longer = text_format("%s, at %" PRId64 " waits such as that of %s. Another %" PRId64
                               " there may carry data, and must stay",
                               text, evidence_count(evidence),
                               words_op_in_full(model->trace, evidence->example.op).text,
                               finding->needed_waits);
    free(text);
    return longer;
}

static void buffer_json(const struct model *model, const struct wait *wait)
{
    const struct conflict *conflict = wait_conflict(model, wait);
    json_int_if("buffer", conflict,
                conflict ? model->trace->buffers.items[conflict->buffer].id : 0);
}

void render_data_json(const struct model *model, const struct wait *wait, enum data data)
{
    json_text("data", cause_has(wait->cause, CAUSE_ORDERS) ? data_name(data) : NULL);
    buffer_json(model, wait);
}

void render_kept_text(const struct model *model, const kept_list *list)
{
    for (size_t i = 0; i < list->count && i < SHOWN_KEPT; i++) {
        const struct kept *kept = &list->items[i];
        /* The waits that a framework makes for itself are not the user's to keep or drop. */
        if (kept->site != NONE && !*model->trace->sites.items[kept->site].file &&
            *model->trace->sites.items[kept->site].module && advice_sees_framework(model->trace))
            continue;
        char *data = data_of_wait(model, &kept->evidence.example);
        text_wrapped(STYLE_FAINT, "Kept: ", "%s%s, for %s in all: %s",
                     cause_info(kept->evidence.example.cause)->name,
                     words_site(model->trace, " at ", kept->site).text,
                     words_duration(kept->evidence.waited_ns).text, data);
        free(data);
    }
}

void render_kept_json(const struct model *model, const kept_list *list)
{
    json_array("kept");
    array_each (kept, list) {
        json_object(NULL);
        json_text("cause", cause_info(kept->evidence.example.cause)->name);
        render_site_json(model->trace, "site", kept->site);
        buffer_json(model, &kept->evidence.example);
        json_int("waited_ns", kept->evidence.waited_ns);
        json_object_end();
    }
    json_array_end();
}
