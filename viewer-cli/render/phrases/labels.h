/* What the pictures of a timeline write on its rows and spans. */
#pragma once

#include "viewer-cli/analysis/views/tracks.h"
#include "viewer-cli/render/output/words.h"

/* "thread 4711 loader", "stream 13", "idle". */
struct words label_of_track(const struct trace *trace, const struct track *track);

/* A copy or a fill, in torch.profiler's words: "Memcpy HtoD (Pinned -> Device)". */
struct words label_of_transfer(const struct trace_op_config *op_config);
