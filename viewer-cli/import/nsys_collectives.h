/* NCCL's NVTX payloads, which an export holds as JSON. */
#pragma once

#include "viewer-cli/import/foreign.h"

/* Adds the collective or the communicator that a range's payload tells of, if any. */
void nsys_add_payload(struct foreign *foreign, uint32_t pid, const struct record_range *range,
                      const char *name, const char *json);
