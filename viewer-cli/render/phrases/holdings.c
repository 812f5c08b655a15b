#include "viewer-cli/render/phrases/holdings.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/phrases/places.h"
#include "viewer-cli/render/phrases/sites.h"

char *holding_text(const struct trace *trace, const struct holding *line)
{
    return line->place.site == NONE
               ? text_copy("an unknown line")
               : place_text(trace, &trace->sites.items[line->place.site], &line->origin);
}

const char *holding_way_to_tensors(const struct trace *trace)
{
    return frames_have_role(trace, FRAME_TORCH | FRAME_JAX)
               ? "record with \"ktrace run --memory\""
               : "first call cupy.cuda.set_allocator(cupy.cuda.malloc_async), and record with "
                 "--memory";
}

frame_texts holding_frames(const struct trace *trace, struct trace_place stack)
{
    frame_texts texts = {0};
    for (uint32_t at = stack.frame; at != NONE; at = trace->frames.items[at].parent) {
        /* A library's function is one frame, from wherever in it the next was called. */
        struct trace_frame frame = trace->frames.items[at];
        frame.offset = frame.is_own || !*frame.function ? frame.offset : 0;
        array_push(&texts, site_text_of_frame(&frame));
    }
    if (!texts.count)
        array_push(&texts, stack.site == NONE ? text_copy("an unknown line")
                                              : site_text(&trace->sites.items[stack.site]));
    for (size_t i = 0; i < texts.count / 2; i++) {
        char *inner = texts.items[i];
        texts.items[i] = texts.items[texts.count - 1 - i];
        texts.items[texts.count - 1 - i] = inner;
    }
    return texts;
}

void frame_texts_free(frame_texts *texts)
{
    array_each (text, texts)
        free(*text);
    array_free(texts);
}

void render_holding_place_json(const struct trace *trace, const struct holding *line)
{
    render_site_json(trace, "site", line->place.site);
    render_frame_json(trace, "library", line->origin.library);
    render_frame_json(trace, "caller", line->origin.caller);
}

void render_holdings_json(const struct trace *trace, const char *key, const holding_list *lines,
                          double steps)
{
    json_array(key);
    array_each (line, lines) {
        json_object(NULL);
        render_holding_place_json(trace, line);
        json_int("bytes", (int64_t)((double)line->bytes / steps));
        json_int("allocations", line->count);
        json_object_end();
    }
    json_array_end();
}
