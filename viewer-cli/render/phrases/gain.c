#include "viewer-cli/render/phrases/gain.h"

#include "viewer-cli/render/output/json.h"

#include <string.h>

struct words words_share_range(int64_t low_ns, int64_t high_ns, int64_t whole_ns)
{
    struct words low = words_share(low_ns, whole_ns);
    struct words high = words_share(high_ns, whole_ns);
    return strcmp(low.text, high.text) == 0 ? high : words_of("%s to %s", low.text, high.text);
}

struct words words_gain_range(const struct gain *gain, int64_t span_ns)
{
    return gain->is_ceiling ? words_of("at most %s", words_share(gain->high_ns, span_ns).text)
                            : words_share_range(gain->low_ns, gain->high_ns, span_ns);
}

struct words words_gain(const struct gain *gain, int64_t span_ns)
{
    if (gain->is_ceiling)
        return words_of("at most %s (%s)", words_duration(gain->high_ns).text,
                        words_share(gain->high_ns, span_ns).text);
    return words_of("about %s (%s; range %s to %s)", words_duration(gain->ns).text,
                    words_share(gain->ns, span_ns).text, words_share(gain->low_ns, span_ns).text,
                    words_share(gain->high_ns, span_ns).text);
}

void render_gain_json(const char *prefix, const struct gain *gain)
{
    json_int(words_of("%sgain_ns", prefix).text, gain->ns);
    json_int(words_of("%slow_ns", prefix).text, gain->low_ns);
    json_int(words_of("%shigh_ns", prefix).text, gain->high_ns);
    json_bool(words_of("%sis_ceiling", prefix).text, gain->is_ceiling);
}

struct words words_change(int64_t gain_ns, int64_t span_ns, bool is_ceiling)
{
    return words_of("%s %s (%s)",
                    gain_ns < 0  ? "loses"
                    : is_ceiling ? "gains at most"
                                 : "gains",
                    words_duration(llabs(gain_ns)).text, words_share(llabs(gain_ns), span_ns).text);
}
