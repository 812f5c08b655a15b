#pragma once

#include "viewer-cli/analysis/memory/shortage.h"
#include "viewer-cli/render/phrases/subject.h"

enum {
    MEMORY_USUAL_LINES = 8,
};

struct memory_report {
    const struct subject *subject;
    const struct memory_use *use;
    const struct shortage *shortage; /* or NULL */
    size_t top;
    bool is_by_stack;
};

void render_memory_text(const struct memory_report *report);

/* The same without the trace's warnings, and with another chart for each GPU that has a peak. */
typedef void memory_chart(const struct memory_use *use, const struct device_memory *memory);
void render_memory_with_chart(const struct memory_report *report, memory_chart *chart);

/* Of all the GPUs of all the traces. */
struct least_room {
    size_t devices; /* whose room is known */
    char *trace;
    int64_t device, rank; /* the latter is -1 if not known */
    int64_t room_bytes, total_bytes;
};

void render_least_room_text(const struct least_room *least);

/* By enum memory_part. */
struct part_words {
    const char *key, *text;
};

const struct part_words *memory_part_words(unsigned part);

/* Whether the shortage is of that GPU. */
static inline bool memory_report_has_failure(const struct memory_report *report,
                                             const struct device_memory *memory)
{
    return report->shortage && report->shortage->refusal.device == memory->device;
}
