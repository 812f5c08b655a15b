/* A kernel's source in the order of its files, with each line's share of the time. */
#pragma once

#include "viewer-cli/model/diagnosis.h"
#include "viewer-cli/render/output/words.h"

enum listing_kind {
    LISTING_LINE,
    LISTING_FILE,
    LISTING_GAP, /* lines are left out */
};

struct listing_row {
    enum listing_kind kind;
    uint32_t source_line; /* or NONE */
    double share;
    const char *reason; /* empty for a small share */
    char *number, *text;
};

struct listing {
    ARRAY(struct listing_row) rows;
    bool lacks_text;
    size_t omitted_lines;
    double omitted_share;
};

/* It keeps the lines with the largest shares. */
struct listing listing_of(const struct diagnosis *diagnosis, const struct trace *trace,
                          const struct trace_op_config *op_config, size_t most_lines);
void listing_free(struct listing *listing);

/* Empty for a share that is too small to show. */
struct words words_stall_share(double share);
