/* Finds what a user names on the command line. */
#pragma once

#include "base/error.h"
#include "viewer-cli/analysis/measure/op_config_times.h"
#include "viewer-cli/model/order/scenario.h"

/* Returns a new array by op config, or NULL if no kernel matches. `text` is a kernel's short name,
 * its name without template arguments, its signature or its symbol; or a shell pattern for one of
 * them; or, failing all that, a part of its signature. */
bool *lookup_kernels(const struct trace *trace, const char *text, struct error *error);

/* The same for exactly one kernel. Returns the op config in which its selected launches spent the
 * most time, or NONE. */
uint32_t lookup_kernel(const struct trace *trace, const struct op_config_time *times,
                       const char *text, struct error *error);

/* `text` is "13", or "4711/13" with a pid. Returns a new array by stream, or NULL. */
bool *lookup_streams(const struct trace *trace, const char *text, struct error *error);

/* Adds to a set, which may be zeroed, the calls at a site: a line or a function of the program, a
 * CUDA function, or the launches of a kernel; failing those, all under some frame or operator. Free
 * the set even on failure. */
bool lookup_site(const struct model *model, const char *text, struct call_set *set,
                 struct error *error);
