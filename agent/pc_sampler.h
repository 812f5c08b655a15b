/* CUPTI's sampling of one context's program counters. It runs beside the kernels' records, and does
 * not serialize them. One thread at a time may use a sampler. */
#pragma once

#include "agent/libraries.h"

struct pc_sampler;

/* Returns NULL on failure. */
struct pc_sampler *pc_sampler_open(CUcontext context, struct error *error);

/* Sampling begins inside the first launch after that. Call this once it has returned. */
void pc_sampler_note_launch(struct pc_sampler *sampler);

/* Publishes what CUPTI has decoded so far. Fails at most once; after
 * that, the sampler does nothing. */
bool pc_sampler_drain(struct pc_sampler *sampler, struct error *error);

/* The same for the rest, and frees the sampler. */
bool pc_sampler_close(struct pc_sampler *sampler, struct error *error);
