#include "viewer-cli/model/explain/retries.h"

#include "base/kernel_kinds.h"
#include "viewer-cli/model/frames.h"

enum {
    RESULT_OUT_OF_MEMORY = 2
};

enum part {
    PART_NONE, /* it ends a retry */
    PART_REQUEST,
    PART_REFUSED,
    PART_FREE,
    PART_BETWEEN, /* an allocator also waits, and maps */
};

static enum part part_of(const struct trace_call_info *info, enum role role)
{
    static const char *const requests[] = {"cuMemAlloc_v2", "cuMemCreate", "cudaMalloc"};
    static const char *const frees[] = {"cuMemFree_v2", "cuMemRelease", "cudaFree"};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        if (strcmp(info->name, requests[i]) == 0 && info->result == RESULT_OUT_OF_MEMORY)
            return PART_REFUSED;
        if (strcmp(info->name, requests[i]) == 0)
            return info->result ? PART_NONE : PART_REQUEST;
        if (strcmp(info->name, frees[i]) == 0)
            return PART_FREE;
    }
    return role == ROLE_LAUNCH || role == ROLE_COPY || role == ROLE_COPY_ASYNC ? PART_NONE
                                                                               : PART_BETWEEN;
}

/* PyTorch also empties its cache inside a convolution, after it has tried cuDNN's algorithms. */
static bool may_infer(const struct trace *trace)
{
    array_each (name, &trace->names)
        if (*name->symbol && kernel_kind_of(name->text) == KIND_CONVOLUTION)
            return false;
    return true;
}

/* One of PyTorch's own lines, so that no line of the program can have run in between. */
static bool share_operator(const struct trace *trace, uint32_t first, uint32_t second)
{
    uint32_t frame = frames_python(trace, trace_call_info_of(trace, first)->frame);
    return frame != NONE &&
           frame == frames_python(trace, trace_call_info_of(trace, second)->frame) &&
           frame_roles(&trace->frames.items[frame], FRAME_TORCH);
}

struct retry {
    uint32_t first; /* its first call; NONE if it is none */
    bool was_refused;
};

/* Looks back from a request that was met. */
static struct retry retry_before(const struct model *model, const uint8_t *parts, uint32_t request)
{
    const struct trace *trace = model->trace;
    uint32_t first_free = NONE;
    for (uint32_t call = model->calls[request].previous; call != NONE;
         call = model->calls[call].previous) {
        enum part part = parts[trace->calls.items[call].info];
        /* A program that catches the error asks for less, or elsewhere. */
        if (part == PART_REFUSED && first_free != NONE &&
            trace->calls.items[call].argument == trace->calls.items[request].argument)
            return (struct retry){.first = call, .was_refused = true};
        if (part == PART_REFUSED)
            return (struct retry){.first = NONE};
        if (part == PART_NONE || part == PART_REQUEST)
            break;
        first_free = part == PART_FREE ? call : first_free;
    }
    return (struct retry){.first = first_free != NONE && share_operator(trace, first_free, request)
                                       ? first_free
                                       : NONE};
}

static void mark(struct model *model, struct retry retry, uint32_t request)
{
    for (uint32_t call = retry.first; call != model->calls[request].next;
         call = model->calls[call].next) {
        struct call_facts *facts = &model->calls[call];
        if (facts->cause != CAUSE_ALLOCATION)
            continue;
        facts->cause = CAUSE_MEMORY_PRESSURE;
        facts->is_inferred |= !retry.was_refused;
    }
}

void retries_find(struct model *model)
{
    const struct trace *trace = model->trace;
    uint8_t *parts = memory_zeroed(trace->call_infos.count, sizeof *parts);
    bool has_frees = false;
    for (size_t info = 0; info < trace->call_infos.count; info++) {
        parts[info] = (uint8_t)part_of(&trace->call_infos.items[info], model->roles[info]);
        has_frees |= parts[info] == PART_FREE;
    }
    int infers = -1; /* not yet known */
    for (uint32_t call = 0; has_frees && call < trace->calls.count; call++) {
        if (parts[trace->calls.items[call].info] != PART_REQUEST)
            continue;
        struct retry retry = retry_before(model, parts, call);
        if (retry.first != NONE && !retry.was_refused && infers < 0)
            infers = may_infer(trace);
        if (retry.first != NONE && (retry.was_refused || infers > 0))
            mark(model, retry, call);
    }
    free(parts);
}
