/* What the spans on the report's timeline stand for, each thing once. */
#pragma once

#include "viewer-cli/analysis/views/tracks.h"

/* Zeroed, but for the model, it is empty. */
struct report_labels {
    const struct model *model;
    struct intern places, states, ranges;
};

/* Indices into the arrays that report_labels_json writes afterwards. */
uint32_t report_label_of(struct report_labels *labels, enum track_kind kind, uint32_t item);
uint32_t report_place_of(struct report_labels *labels, struct trace_place place);

/* Adds "labels", "places", "frames", "regions" and "touches", and frees the labels. */
void report_labels_json(struct report_labels *labels);
