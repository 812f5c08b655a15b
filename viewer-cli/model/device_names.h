/* Telling GPUs by their names. */
#pragma once

#include "schema/trace.h"

#include <fnmatch.h>

/* A word of a device's name, which may go on as in "A100-SXM4-80GB". */
#define WORD(choices) "?(*[ -])@(" choices ")?([ -]*)"

/* `pattern` is an extended one of the shell. */
static inline bool device_is_named(const struct trace_device *device, const char *pattern)
{
    return fnmatch(pattern, device->name, FNM_EXTMATCH) == 0;
}
