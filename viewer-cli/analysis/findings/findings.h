/* Weighs each cause that a device's operations waited for. */
#pragma once

#include "viewer-cli/analysis/findings/kept.h"

struct together {
    struct gain all;     /* never below that of any one finding with a fix */
    struct gain mending; /* without the causes that have CAUSE_REDESIGNS */
};

/* Adds the findings among the operations in `steady`, and returns the gain of all their fixes.
 * `baseline` is their usage in a replay with nothing changed. `is_full` says that kernels fill the
 * GPU, with few copies to hide. `kept` receives the waits that must
 * stay. */
struct together findings_of_steady_state(finding_list *findings, const struct totals *totals,
                                         const struct usage *baseline,
                                         const struct device_totals *known, const bool *steady,
                                         bool is_full, kept_list *kept);

/* Adds the findings of note among those operations of `whole` that are not in `steady`. */
void findings_of_one_off_phases(finding_list *findings, const struct totals *totals,
                                const struct usage *baseline, uint32_t device, const bool *whole,
                                const bool *steady);

void findings_free(finding_list *findings);
