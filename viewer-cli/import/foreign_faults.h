/* What other tools' rows get wrong or leave ambiguous. What is lost gets a row in `health`. */
#pragma once

#include "viewer-cli/import/foreign.h"

/* Leaves out the rows whose times cannot belong to this run. */
void foreign_drop_strays(struct foreign *foreign, struct writer *writer);

/* Where GPUs use the same ids for their streams or contexts, gives each GPU ids of its own. */
void foreign_part_devices(struct foreign *foreign);

/* ROCm numbers the GPUs in its operations otherwise than in its list. Where those that are listed
 * are all of one model, one that is not listed is taken to be of that model too. */
void foreign_describe_unlisted(struct foreign *foreign);

/* Cuts short an operation that outlasts later ones in its stream. The operations are in order of
 * start, and those of graphs are marked. */
void foreign_cut_overlong(struct foreign *foreign, struct writer *writer);
