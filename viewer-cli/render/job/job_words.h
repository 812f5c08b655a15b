/* Names for the parts of a job. */
#pragma once

#include "viewer-cli/job/verdict.h"
#include "viewer-cli/render/output/words.h"

/* "rank 3", "pid 4711" or "GPU 2 of pid 4711". */
struct words words_rank(const struct job_rank *rank);

/* "ranks 0-3, 6", from indices of the job's ranks in any order. */
struct words words_ranks(const struct job *job, const uint32_t *ranks, size_t count);

/* The same of its members, or "rank 0 to rank 1" for a pair. */
struct words words_group(const struct job *job, const struct comm_group *group);

/* "all-reduce of 4 MiB". */
struct words words_collective(enum collective_kind kind, int64_t bytes);

/* Adds "rank", "pid", "device" and "host" to the open object. */
void render_rank_json(const struct job_rank *rank);

/* An array of their numbers. */
void render_members_json(const struct job *job, const struct comm_group *group);

/* Adds its fields to the open object. */
void render_transfer_json(const struct job *job, const struct transfer *transfer);
