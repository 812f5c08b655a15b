#include "viewer-cli/render/phrases/parts.h"

#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/gain.h"

#include <inttypes.h>
#include <string.h>

enum {
    SOURCE_WIDTH = 50,
    LISTED_PARTS = 50, /* in JSON */
};

/* Returns a new string, or NULL. */
static char *via_of(const struct trace *trace, const struct part *part)
{
    if (part->via == NONE)
        return NULL;
    const struct trace_frame *frame = &trace->frames.items[part->via];
    if (frame->function == part->place.function && frame->line == part->place.line)
        return NULL;
    if (*frame->file && !*frame->module)
        return text_format("%s:%" PRId64 " in %s", frame->file, frame->line, frame->function);
    return text_copy(*frame->function ? frame->function : frame->module);
}

/* Appends `lead` and the new string `text`, unless that is NULL. */
static void append(char **sentence, const char *lead, char *text)
{
    if (text)
        text_append(sentence, "%s%s", lead, text);
    free(text);
}

/* Returns a new string, or NULL if the place is not known. */
static char *text_of_place(const struct trace_site *place)
{
    return place->function ? site_text(place) : NULL;
}

/* Returns a new string, or NULL: "train.py:12 in step: `loss.backward()`". */
static char *line_of(const struct part *part)
{
    char *line = text_of_place(&part->place);
    if (line && *part->place.source)
        append(&line, ": ", text_format("`%s`", words_cut(part->place.source, SOURCE_WIDTH).text));
    return line;
}

char *part_text(const struct trace *trace, const struct part *part)
{
    char *line = line_of(part);
    char *text = text_copy("");
    if (!part->is_sampled) {
        append(&text, "before ", line ? line : text_copy("a call"));
        append(&text, ", ", text_copy("not sampled"));
        return text;
    }
    bool names_holder = part->state == THREAD_GIL && part->awaited.function;
    const char *doing = names_holder ? "holding the interpreter lock, on another thread"
                                     : thread_state_doing(part->state);
    append(&text, "at ", line);
    append(&text, *text ? ", " : "", text_copy(doing));
    append(&text, ", through ", via_of(trace, part));
    if (part->state != THREAD_GIL)
        append(&text, ", for a thread that is busy at ", text_of_place(&part->awaited));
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
        char *text = part_text(trace, part);
        char *rest = strchr(text, ' ');
        struct words size = span_ns ? words_of("%s%s", words_gain_range(&part->gain, span_ns).text,
                                               part->is_estimate ? ", estimated" : " alone")
                                    : words_duration(part->time_ns);
        text_wrapped(STYLE_STRONG, words_of("%s%.*s ", indent, (int)strcspn(text, " "), text).text,
                     "%s%s(%s)", rest ? rest + 1 : "", rest ? " " : "", size.text);
        free(text);
    }
}

void render_place_json(const char *key, const struct trace_site *place)
{
    char *text = text_of_place(place);
    json_text(key, text);
    free(text);
}

void render_parts_json(const struct trace *trace, const struct parts *parts, bool with_gains)
{
    json_array("parts");
    for (size_t i = 0; i < parts->all.count && i < LISTED_PARTS; i++) {
        const struct part *part = &parts->all.items[i];
        char *via = via_of(trace, part);
        json_object(NULL);
        json_text("state", part->is_sampled ? vocabulary_word(&thread_states, part->state) : NULL);
        render_place_json("site", &part->place);
        json_text("via", via);
        render_place_json("awaited", &part->awaited);
        json_int("time_ns", part->time_ns);
        if (with_gains) {
            render_gain_json("", &part->gain);
            json_bool("estimated", part->is_estimate);
        }
        json_text("help", part->advice ? part->advice->help : NULL);
        json_object_end();
        free(via);
    }
    json_array_end();
}
