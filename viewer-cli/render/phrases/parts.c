#include "viewer-cli/render/phrases/parts.h"

#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/gain.h"
#include "viewer-cli/render/phrases/places.h"

#include <string.h>

enum {
    LISTED_PARTS = 50, /* in JSON */
};

/* Returns a new string: all but what the thread was doing. */
static char *place_of(const struct trace *trace, const struct part *part)
{
    if (!part->place.function)
        return text_format("before %s, at an unknown line", part->next_call);
    char *place = place_text(trace, &part->place, &part->origin);
    char *text = text_format("%s %s", part->is_before ? "before" : "at", place);
    free(place);
    return text;
}

char *part_text(const struct trace *trace, const struct part *part)
{
    char *text = place_of(trace, part);
    if (!part->is_sampled)
        text_append(&text, ", not sampled");
    else if (part->state == THREAD_GIL && part->awaited.function)
        text_append(&text, ", holding the interpreter lock, on another thread");
    else if (part->state != THREAD_RUNNING)
        text_append(&text, ", %s", thread_state_doing(part->state));
    if (part->state != THREAD_GIL && part->awaited.function) {
        char *awaited = site_text(&part->awaited);
        text_append(&text, " for a thread that is busy at %s", awaited);
        free(awaited);
    }
    return text;
}

void render_parts_text(const struct trace *trace, const struct parts *parts, size_t most,
                       int64_t span_ns, const char *indent)
{
    int64_t total_ns = 0;
    array_each (part, &parts->all)
        total_ns += part->time_ns;
    for (size_t i = 0;
         i < parts->all.count && i < most && (!i || 20 * parts->all.items[i].time_ns >= total_ns);
         i++) {
        const struct part *part = &parts->all.items[i];
        if (i && span_ns && (double)part->gain.high_ns < OF_NOTE * (double)span_ns)
            continue;
        char *text = part_text(trace, part);
        if (!place_holds_all(part->time_ns, total_ns))
            text_append(&text, " (%s)",
                        span_ns ? place_cost(&part->gain, part->is_estimate, span_ns).text
                                : words_duration(part->time_ns).text);
        render_place_line(indent, text);
        free(text);
    }
}

void render_place_json(const char *key, const struct trace_site *place)
{
    char *text = place->function ? site_text(place) : NULL;
    json_text(key, text);
    free(text);
}

void render_parts_json(const struct trace *trace, const struct parts *parts, bool with_gains)
{
    json_array("parts");
    for (size_t i = 0; i < parts->all.count && i < LISTED_PARTS; i++) {
        const struct part *part = &parts->all.items[i];
        json_object(NULL);
        json_text("state", part->is_sampled ? vocabulary_word(&thread_states, part->state) : NULL);
        render_place_json("site", &part->place);
        json_bool("before", part->is_before);
        render_frame_json(trace, "via",
                          part->origin.library == NONE || part->has_key ? part->origin.via
                                                                        : part->origin.library);
        render_origin_json(trace, &part->origin);
        render_place_json("awaited", &part->awaited);
        json_int("time_ns", part->time_ns);
        if (with_gains) {
            render_gain_json("", &part->gain);
            json_bool("estimated", part->is_estimate);
        }
        json_text("help", part->advice ? part->advice->help : NULL);
        json_object_end();
    }
    json_array_end();
}
