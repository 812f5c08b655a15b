/* A gain, always with its range. */
#pragma once

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/render/output/words.h"

/* "about 100 ms (24%; range 21% to 27%)", or "at most 100 ms (24%)". */
struct words words_gain(const struct gain *gain, int64_t span_ns);

/* "21% to 27%", or one figure where the two read alike. */
struct words words_share_range(int64_t low_ns, int64_t high_ns, int64_t whole_ns);

/* "21% to 27%", or "at most 24%". */
struct words words_gain_range(const struct gain *gain, int64_t span_ns);

/* Writes PREFIXgain_ns, PREFIXlow_ns, PREFIXhigh_ns and PREFIXis_ceiling. */
void render_gain_json(const char *prefix, const struct gain *gain);

/* "gains 2.05 ms (12%)", "gains at most ..." or "loses ...". */
struct words words_change(int64_t gain_ns, int64_t span_ns, bool is_ceiling);
