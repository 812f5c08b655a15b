/* The places in the program that findings are about. */
#pragma once

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/analysis/waits/evidence.h"
#include "viewer-cli/model/order/scenario.h"
#include "viewer-cli/model/origins.h"

struct site_share {
    uint32_t site;
    struct origin origin; /* of most of its waits */
    struct evidence evidence;
    struct gain gain; /* of the fix there alone */
    bool is_estimate; /* a share of the cause's gain, by the time waited, rather than a replay's */
};

typedef ARRAY(struct site_share) site_list;

/* Fills in each cause's sites among the operations in scope, with the longest waits first. */
void sites_gather(const struct model *model, const bool *scope, cause_set keep_uncertain_waits,
                  site_list by_cause[CAUSE_COUNT]);

/* Adds the calls at the sites for which `chosen` is set, and their operations. Returns whether
 * there are any. */
bool sites_add_calls(const struct model *model, const bool *chosen, struct call_set *set);

/* Returns a new array by site: those that a share stands for. */
bool *sites_of_share(const struct trace *trace, const struct site_share *share);

/* Whether a call elsewhere has that cause too. */
bool sites_share_cause(const struct model *model, const bool *chosen, enum cause cause);

/* Returns a new string: "train.py:41 in step", or "libfoo.so+0x1a2b". */
char *site_text(const struct trace_site *site);

/* Returns a new string, worded as a site is. */
char *site_text_of_frame(const struct trace_frame *frame);
