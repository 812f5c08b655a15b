#include "viewer-cli/render/phrases/labels.h"

#include <ctype.h>
#include <inttypes.h>

struct words label_of_track(const struct trace *trace, const struct track *track)
{
    if (track->kind == TRACK_IDLE)
        return words_of("idle");
    if (track->kind == TRACK_STREAM) {
        const char *name =
            track->owner < trace->streams.count ? trace->streams.items[track->owner].name : "";
        return words_of("stream %s%s%s", words_stream(trace, track->owner).text, *name ? " " : "",
                        words_cut(name, 60).text);
    }
    const struct trace_thread *thread = &trace->threads.items[track->owner];
    return words_of("%s %" PRId64 "%s%s",
                    track->kind == TRACK_RANGES   ? "ranges"
                    : track->kind == TRACK_STATES ? "state"
                                                  : "thread",
                    thread->id, *thread->name ? " " : "", words_cut(thread->name, 60).text);
}

static struct words memory_of(enum memory_kind kind)
{
    const char *word = vocabulary_word(&memory_kinds, kind);
    return words_of("%c%s", toupper(*word), word + 1);
}

struct words label_of_transfer(const struct trace_op_config *op_config)
{
    static const char *const directions[COPY_DIRECTION_COUNT] = {
        [COPY_UNKNOWN] = "Unknown", [COPY_TO_DEVICE] = "HtoD", [COPY_TO_HOST] = "DtoH",
        [COPY_IN_DEVICE] = "DtoD",  [COPY_IN_HOST] = "HtoH",   [COPY_PEER] = "PtoP"};
    if (op_config->kind == OP_FILL)
        return words_of("Memset (%s)", memory_of(op_config->destination).text);
    return words_of("Memcpy %s (%s -> %s)", directions[op_config->direction],
                    memory_of(op_config->source).text, memory_of(op_config->destination).text);
}
