#include "viewer-cli/render/phrases/sites.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/gain.h"
#include "viewer-cli/render/phrases/parts.h"

#include <string.h>

enum {
    SOURCE_WIDTH = 60,
};

static const char *range_name(const struct trace *trace, uint32_t range)
{
    return range == NONE ? NULL : trace->names.items[trace->ranges.items[range].name].text;
}

static void print_site(const struct trace *trace, const char *word, uint32_t index,
                       const char *indent, const char *suffix)
{
    const struct trace_site *site = &trace->sites.items[index];
    char *place = site_text(site);
    if (*site->source)
        text_append(&place, ": `%s`", words_cut(site->source, SOURCE_WIDTH).text);
    if (*site->via && strcmp(word, "at") == 0)
        text_append(&place, ", through %s", site->via);
    text_wrapped(STYLE_STRONG, words_of("%s%s ", indent, word).text, "%s%s", place, suffix);
    free(place);
}

const char *wait_preposition(const struct model *model, const struct wait *wait)
{
    return wait_is_before_site(model, wait) ? "before" : "at";
}

static void print_range(const struct trace *trace, uint32_t range, const char *indent)
{
    if (range != NONE)
        text_line("%sin range `%s`", indent, words_cut(range_name(trace, range), 70).text);
}

void render_place_of_wait(const struct trace *trace, struct wait_place place, const char *indent)
{
    if (place.after != NONE)
        print_site(trace, "after", place.after, indent, "");
    if (place.site != NONE)
        print_site(trace, place.is_before ? "before" : "at", place.site, indent, "");
}

void render_wait_place(const struct model *model, const struct wait *wait, uint32_t range,
                       const char *indent)
{
    print_range(model->trace, range, indent);
    render_place_of_wait(model->trace, wait_place_of(model, wait), indent);
}

void render_finding_places(const struct model *model, const struct finding *finding,
                           size_t most_sites)
{
    const struct wait *example = &finding->evidence.example;
    uint32_t range = example->held_outside || !finding->sites.count ? finding->range : NONE;
    if (finding->parts.all.count) {
        print_range(model->trace, range, "   ");
        render_parts_text(model->trace, &finding->parts, most_sites, finding->span_ns, "   ");
        return;
    }
    size_t large = 0;
    array_each (share, &finding->sites)
        large += !large || 20 * share->evidence.waited_ns >= finding->evidence.waited_ns;
    if (large < 2) {
        render_wait_place(model, example, range, "   ");
        return;
    }
    print_range(model->trace, range, "   ");
    size_t shown = 0;
    array_each (share, &finding->sites) {
        if (shown == most_sites ||
            (shown && 20 * share->evidence.waited_ns < finding->evidence.waited_ns))
            continue;
        bool is_last = ++shown == most_sites && shown < large;
        print_site(
            model->trace, wait_preposition(model, &share->evidence.example), share->site, "   ",
            words_of(" (%s%s%s)", words_gain_range(&share->gain, finding->span_ns).text,
                     share->is_estimate ? ", estimated" : " alone",
                     is_last ? words_of("; %zu more in --json", finding->sites.count - shown).text
                             : "")
                .text);
    }
}

void render_site_json(const struct trace *trace, const char *key, uint32_t site)
{
    char *text = site == NONE ? NULL : site_text(&trace->sites.items[site]);
    json_text(key, text);
    free(text);
}

static void known_text_json(const char *key, const char *text)
{
    json_text(key, *text ? text : NULL);
}

void render_finding_places_json(const struct model *model, const struct finding *finding)
{
    const struct trace *trace = model->trace;
    if (finding->parts.all.count && finding->parts.all.items->place.function)
        render_place_json("site", &finding->parts.all.items->place);
    else
        render_site_json(trace, "site", wait_site(model, &finding->evidence.example));
    json_text("range", range_name(trace, finding->range));
    json_array("sites");
    array_each (share, &finding->sites) {
        const struct trace_site *site = &trace->sites.items[share->site];
        json_object(NULL);
        render_site_json(trace, "site", share->site);
        known_text_json("function", site->function);
        known_text_json("file", site->file);
        json_int_if("line", site->line, site->line);
        known_text_json("module", site->module);
        json_int_if("offset", site->offset, site->offset);
        known_text_json("source", site->source);
        known_text_json("via", site->via);
        json_int("count", evidence_count(&share->evidence));
        render_gain_json("", &share->gain);
        json_bool("estimated", share->is_estimate);
        json_object_end();
    }
    json_array_end();
}
