/* Where each GPU's time went, as a bar. Its parts are the rows of the table that `overlap` prints.
 */
#pragma once

#include "viewer-cli/analysis/findings/overlap.h"
#include "viewer-cli/render/output/words.h"

#include <stdio.h>

struct time_part {
    int64_t ns;
    struct words label;
    struct words row; /* the key of its one kernel, or empty */
    unsigned kind;
};

/* It needs no trace. */
struct time_bar {
    int64_t gpu, span_ns;
    struct words title;
    ARRAY(struct time_part) parts;
};

typedef ARRAY(struct time_bar) time_bar_list;

/* By the overlap's devices. */
time_bar_list time_bars_of(const struct trace *trace, const struct overlap *overlap);
void time_bars_free(time_bar_list *bars);

struct time_bar_view {
    const char *lead; /* before its title */
    double width;     /* a share of the page's */
    bool is_own;      /* its parts then lead to the timeline */
};

void render_time_bar(FILE *file, const struct time_bar *bar, struct time_bar_view view);
