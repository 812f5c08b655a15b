#include "viewer-cli/render/answers/info_readings.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>
#include <math.h>

/* By the bits of enum throttle_reason. */
static const char *const reasons[] = {"power", "heat", "brake", "setting"};

static void append_level(char **text, struct reading_mean mean, int32_t limit, const char *unit)
{
    if (mean.count)
        text_append(text, ", %.0f%s %s", reading_mean_value(mean),
                    limit ? words_of(" of %d", limit).text : "", unit);
}

static void append_activity(char **text, struct reading_mean mean, const char *of)
{
    if (mean.count)
        text_append(text, ", %s %.0f%%", of, 100 * reading_mean_value(mean));
}

void render_readings_text(const struct trace_device *device, const struct reading_totals *totals)
{
    if (!totals->count)
        return;
    char *text = text_copy(words_count(totals->count, "reading", "readings").text);
    append_level(&text, totals->sm_mhz, device->max_sm_mhz, "MHz");
    append_level(&text, totals->power_w, device->power_limit_w, "W");
    append_activity(&text, totals->sm_activity, "SMs");
    append_activity(&text, totals->tensor_activity, "tensor");
    append_activity(&text, totals->memory_activity, "memory");
    const char *joint = "; throttled by";
    for (size_t bit = 0; bit < COUNT_OF(reasons); bit++) {
        if (!(totals->throttle_reasons >> bit & 1))
            continue;
        text_append(&text, "%s %s", joint, reasons[bit]);
        joint = " or";
    }
    if (*joint == ' ')
        text_append(&text, " in %" PRId64, totals->throttled);
    text_wrapped(STYLE_PLAIN, "  ", "%s", text);
    free(text);
}

static void mean_json(const char *key, struct reading_mean mean)
{
    if (mean.count)
        json_real(key, round(reading_mean_value(mean) * FULL_ACTIVITY) / FULL_ACTIVITY);
    else
        json_null(key);
}

void render_readings_json(const struct trace_device *device, const struct reading_totals *totals)
{
    json_int_if("max_sm_mhz", device->max_sm_mhz, device->max_sm_mhz);
    json_int_if("power_limit_w", device->power_limit_w, device->power_limit_w);
    json_int_if("default_power_limit_w", device->default_power_limit_w,
                device->default_power_limit_w);
    if (!totals->count) {
        json_null("readings");
        return;
    }
    json_object("readings");
    json_int("count", totals->count);
    mean_json("sm_mhz", totals->sm_mhz);
    mean_json("memory_mhz", totals->memory_mhz);
    mean_json("power_w", totals->power_w);
    mean_json("sm_activity", totals->sm_activity);
    mean_json("tensor_activity", totals->tensor_activity);
    mean_json("memory_activity", totals->memory_activity);
    json_int("throttled", totals->throttled);
    json_array("throttle_reasons");
    for (size_t bit = 0; bit < COUNT_OF(reasons); bit++)
        if (totals->throttle_reasons >> bit & 1)
            json_text(NULL, reasons[bit]);
    json_array_end();
    json_object_end();
}
