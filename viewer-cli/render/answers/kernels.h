#pragma once

#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/import/build_log.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/common.h"

#define SEVERAL_CONFIGURATIONS \
    "* launched in several configurations; the one with the most time is shown"

struct words words_waves(const struct footprint *footprint);

struct kernels_view {
    size_t most_rows;
    bool with_full_names;
    bool by_shape;
    bool shows_extremes;  /* the shortest and the longest launch */
    const build_log *log; /* NULL, unless the registers are to be accounted for */
};

void render_kernels_text(const struct subject *subject, const struct kernel_table *table,
                         const struct kernels_view *view);
void render_kernels_json(const struct subject *subject, const struct kernel_table *table,
                         const struct kernels_view *view);
