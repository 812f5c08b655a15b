/* One operation's gates, and the chain of blockers behind it. */
#pragma once

#include "viewer-cli/analysis/measure/ranges.h"
#include "viewer-cli/analysis/waits/gap_causes.h"
#include "viewer-cli/model/explain/gates.h"

struct why_gate {
    struct gate gate;
    bool is_host; /* its cause is then the host's reason for being late, or CAUSE_NONE */
    bool is_last;
};

struct chain_entry {
    struct wait wait;
    uint32_t skipped; /* operations between it and its blocker that only followed their stream */
};

struct why {
    uint32_t op;
    uint32_t range;                  /* the innermost that it was issued in, or NONE */
    ARRAY(struct why_gate) gates;    /* in order of opening */
    ARRAY(struct chain_entry) chain; /* from the operation itself backwards */
    ARRAY(struct wait) delays;       /* why it ran long */
    struct parts parts;              /* of the host's time that made it late */
    struct gap_causes gap;           /* that it ended; why_analyse leaves this to its caller */
    bool chain_goes_on;
};

/* Returns NONE if no operation has that id. */
uint32_t why_find_op(const struct trace *trace, int64_t id);

/* What the answers for all operations share. */
struct why_index {
    const struct model *model;
    struct range_index ranges;
    struct advisor advisor;
    ARRAY(struct wait) delays; /* by operation */
    uint32_t
        *stream_heads; /* by operation: the nearest blocker that did not only follow its stream, */
    uint32_t *line_lengths; /* and how many lie between */
};

void why_index_build(struct why_index *index, const struct model *model);
void why_index_free(struct why_index *index);

void why_analyse(struct why *why, const struct why_index *index, uint32_t op, size_t most_entries);
void why_free(struct why *why);
