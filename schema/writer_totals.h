/* How much a writer has stored so far. */
#pragma once

#include "base/error.h"
#include "schema/format.h"

struct writer_totals {
    uint64_t ops[OP_KIND_COUNT];
    uint64_t calls;
    uint64_t dropped_records;
    uint32_t processes;
    uint32_t problems;
    uint32_t unrecorded_processes;
    bool has_failed;
    struct error why_no_stalls; /* empty unless they were asked for in vain */
};
