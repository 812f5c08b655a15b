/* Matrix products and convolutions that a library could run faster: in another type, or with
 * aligned sizes. */
#pragma once

#include "viewer-cli/model/flaws/estimate.h"

void products_find_flaws(struct model *model);

/* What a product on the tensor cores would take with aligned sizes; as long as it did, if they are.
 */
struct estimate product_if_aligned(const struct model *model, uint32_t op);

/* The multiple that the operation's sizes need. */
int64_t product_alignment(const struct model *model, uint32_t op);

/* Fills in its distinct sizes that are no such multiple, and returns how many those are. */
size_t product_odd_sizes(const struct model *model, uint32_t op, int64_t sizes[3]);
