#include "viewer-cli/model/explain/captures.h"

/* A capture is known by the call that began it. */
struct captures {
    struct model *model;
    uint32_t *of_stream;
    struct map of_event; /* the capture's number plus one, or 0 */
    bool *is_open;       /* by call */
    int64_t *open_count; /* by process */
};

static uint32_t if_open(const struct captures *captures, uint32_t capture)
{
    return capture != NONE && captures->is_open[capture] ? capture : NONE;
}

static bool follow_stream_call(struct captures *captures, uint32_t call, uint32_t stream)
{
    const struct trace *trace = captures->model->trace;
    enum role role = model_role(captures->model, call);
    int64_t *open_count = &captures->open_count[trace_process_of_call(trace, call)];
    uint32_t capture = if_open(captures, captures->of_stream[stream]);
    if (role == ROLE_BEGIN_CAPTURE && capture == NONE &&
        trace_call_info_of(trace, call)->result == 0) {
        captures->of_stream[stream] = call;
        captures->is_open[call] = true;
        ++*open_count;
    } else if (role == ROLE_END_CAPTURE && capture != NONE) {
        captures->is_open[capture] = false;
        --*open_count;
    } else if (role == ROLE_EVENT_RECORD) {
        map_put(&captures->of_event, trace_event_key(trace, call), capture + 1);
    } else if (role == ROLE_EVENT_WAIT && capture == NONE) {
        uint32_t stored = map_get(&captures->of_event, trace_event_key(trace, call));
        capture = captures->of_stream[stream] =
            if_open(captures, stored == NONE ? NONE : stored - 1);
    }
    return capture != NONE;
}

void captures_find(struct model *model)
{
    const struct trace *trace = model->trace;
    bool has_captures = false;
    for (size_t info = 0; info < trace->call_infos.count; info++)
        has_captures |= model->roles[info] == ROLE_BEGIN_CAPTURE;
    if (!has_captures)
        return;
    struct captures captures = {.model = model,
                                .of_stream = indices_of_none(trace->streams.count),
                                .of_event = {0},
                                .is_open = memory_zeroed(trace->calls.count, sizeof(bool)),
                                .open_count =
                                    memory_zeroed(trace->processes.count, sizeof(int64_t))};
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t stream = trace_call_info_of(trace, call)->stream;
        enum role role = model_role(model, call);
        if (model->calls[call].first_op != NONE)
            continue;
        model->calls[call].is_captured =
            stream != NONE ? follow_stream_call(&captures, call, stream)
                           : (role == ROLE_LAUNCH || role == ROLE_COPY_ASYNC) &&
                                 captures.open_count[trace_process_of_call(trace, call)];
    }
    free(captures.of_stream);
    map_free(&captures.of_event);
    free(captures.is_open);
    free(captures.open_count);
}
