/* Which collectives a process asks for, and in which communicators, from NCCL's NVTX payloads. */
#pragma once

#include "agent/nvtx_payloads.h"

/* Both pass over what other domains than NCCL's give. `domain` is its name, or NULL. */
void nccl_note_schema(const char *domain, const struct nvtx_schema *schema);
void nccl_note_payload(const char *domain, const char *range, const struct nvtx_payload *given);

/* Communicators are kept, since they can come before a recording does. */
void nccl_publish_groups(void);
