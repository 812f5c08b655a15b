#include "viewer-cli/render/phrases/sites.h"

#include "viewer-cli/analysis/waits/spread.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/gain.h"
#include "viewer-cli/render/phrases/parts.h"
#include "viewer-cli/render/phrases/places.h"

static const char *range_name(const struct trace *trace, uint32_t range)
{
    return range == NONE ? NULL : trace->names.items[trace->ranges.items[range].name].text;
}

/* Only the lines matter of a call that some time came after or before. */
static void print_site(const struct trace *trace, const char *word, uint32_t site,
                       struct origin origin, const char *indent, const char *suffix)
{
    if (strcmp(word, "at") != 0)
        origin.via = origin.work = origin.planning = NONE;
    char *place = place_text(trace, &trace->sites.items[site], &origin);
    char *text = text_format("%s %s%s", word, place, suffix);
    render_place_line(indent, text);
    free(text);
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
        print_site(trace, "after", place.after, NO_ORIGIN, indent, "");
    if (place.site != NONE)
        print_site(trace, place.is_before ? "before" : "at", place.site, NO_ORIGIN, indent, "");
}

static void print_wait(const struct model *model, const struct wait *wait, struct origin origin,
                       const char *indent)
{
    struct wait_place place = wait_place_of(model, wait);
    if (place.after != NONE) {
        uint32_t frame =
            trace_place_of_call(model->trace, model_call_before(model, wait->held_by)).frame;
        print_site(model->trace, "after", place.after, origin_of(model, frame, NONE), indent, "");
    }
    if (place.site != NONE)
        print_site(model->trace, wait_preposition(model, wait), place.site, origin, indent, "");
}

void render_wait_place(const struct model *model, const struct wait *wait, uint32_t range,
                       const char *indent)
{
    print_range(model->trace, range, indent);
    print_wait(model, wait, origin_of(model, wait_stack(model, wait).frame, NONE), indent);
}

static struct spread spread_of_finding(const struct model *model, const struct finding *finding)
{
    /* Waits add up from call to call, so only a replay shows that one place holds the gain. */
    const struct site_share *first = finding->sites.items;
    if (!finding->parts.all.count && first && !first->is_estimate &&
        2 * first->gain.ns > finding->gain.ns)
        return (struct spread){.cover = NONE, .origin = NO_ORIGIN};
    return finding->parts.all.count ? spread_of_parts(model, &finding->parts, finding->gain.ns)
                                    : spread_of_sites(model, &finding->sites);
}

/* The largest place is worth its words if it is large, a wait that can go, or all there is to name.
 */
static void print_spread(const struct trace *trace, const struct spread *spread, bool are_waits)
{
    char *text = text_format("spread over %zu places", spread->places);
    struct words share = words_share(spread->largest_ns, spread->total_ns);
    if (spread->cover != NONE) {
        char *cover = place_text_of_frame(trace, spread->cover);
        text_append(&text, ", mostly under %s", cover);
        free(cover);
    }
    if (spread->largest.function &&
        (are_waits || spread->cover == NONE || spread_has_leader(spread))) {
        char *largest = place_text_in_short(trace, &spread->largest, &spread->origin);
        text_append(&text, "; the largest, %s, has %s of it", largest, share.text);
        free(largest);
    } else {
        text_append(&text, "; the largest has %s of it", share.text);
    }
    render_place_line("   ", text);
    free(text);
}

static bool is_large(const struct finding *finding, const struct site_share *share)
{
    return share == finding->sites.items ||
           (20 * share->evidence.waited_ns >= finding->evidence.waited_ns &&
            (!finding->gain.high_ns || 20 * share->gain.high_ns >= finding->gain.high_ns));
}

static void print_sites(const struct model *model, const struct finding *finding, size_t most_sites)
{
    size_t large = 0;
    array_each (share, &finding->sites)
        large += is_large(finding, share);
    if (large == 1) {
        print_wait(model, &finding->sites.items->evidence.example, finding->sites.items->origin,
                   "   ");
        return;
    }
    size_t shown = 0;
    array_each (share, &finding->sites) {
        if (shown == most_sites || !is_large(finding, share))
            continue;
        bool is_last = ++shown == most_sites && shown < large;
        struct words more = words_of("; %zu more in --json", finding->sites.count - shown);
        print_site(model->trace, wait_preposition(model, &share->evidence.example), share->site,
                   share->origin, "   ",
                   words_of(" (%s%s)",
                            place_cost(&share->gain, share->is_estimate, finding->span_ns).text,
                            is_last ? more.text : "")
                       .text);
    }
}

void render_finding_places(const struct model *model, const struct finding *finding,
                           size_t most_sites)
{
    const struct wait *example = &finding->evidence.example;
    struct spread spread = spread_of_finding(model, finding);
    /* A few large places are better listed, where there is room. */
    bool is_spread = spread.places && (most_sites < 2 || !spread_has_leader(&spread));
    if (!is_spread && (example->held_outside || !finding->sites.count))
        print_range(model->trace, finding->range, "   ");
    if (is_spread)
        print_spread(model->trace, &spread, cause_has(finding->cause, CAUSE_ORDERS));
    else if (finding->parts.all.count)
        render_parts_text(model->trace, &finding->parts, most_sites, finding->span_ns, "   ");
    else if (finding->sites.count)
        print_sites(model, finding, most_sites);
    else
        render_wait_place(model, example, NONE, "   ");
}

/* Its `function` is NULL if there is none. */
static struct trace_site main_place(const struct model *model, const struct finding *finding)
{
    if (finding->parts.all.count && finding->parts.all.items->place.function)
        return finding->parts.all.items->place;
    uint32_t site = wait_site(model, &finding->evidence.example);
    return site == NONE ? (struct trace_site){0} : model->trace->sites.items[site];
}

void render_findings_without_lines(const struct model *model, const struct finding *findings,
                                   size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct trace_site place = main_place(model, &findings[i]);
        if (!findings[i].parts.all.count && findings[i].sites.count)
            place = place_line(model->trace, &place, &findings[i].sites.items->origin);
        if (render_missing_line(model->trace, &place))
            return;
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

static void spread_json(const struct trace *trace, const struct spread *spread)
{
    if (!spread->places) {
        json_text("spread", NULL);
        return;
    }
    json_object("spread");
    json_int("places", (int64_t)spread->places);
    render_frame_json(trace, "under", spread->cover);
    json_object_end();
}

void render_finding_places_json(const struct model *model, const struct finding *finding)
{
    const struct trace *trace = model->trace;
    struct spread spread = spread_of_finding(model, finding);
    struct trace_site place =
        spread.places && finding->parts.all.count && !spread_has_leader(&spread)
            ? site_of_frame(trace, frames_own(trace, spread.cover))
            : main_place(model, finding);
    render_place_json("site", &place);
    spread_json(trace, &spread);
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
        render_origin_json(trace, &share->origin);
        json_int("count", evidence_count(&share->evidence));
        render_gain_json("", &share->gain);
        json_bool("estimated", share->is_estimate);
        json_object_end();
    }
    json_array_end();
}
