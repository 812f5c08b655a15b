/* Times as users write them. Needs only libc, and not the locale, so the agent shares it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads "1.5s", "300ms", "20us", "5ns", "2min" or "1h". A bare number counts in `bare_unit_ns`, and
 * must then come to whole nanoseconds. */
bool duration_parse(const char *text, int64_t bare_unit_ns, int64_t *ns);
