/* What the fields of NCCL's NVTX payloads mean, for the agent and the importers alike. */
#pragma once

#include "schema/record.h"

#include <stddef.h>

#define NCCL_ABSENT INT64_MIN

enum nccl_field {
    NCCL_GROUP,
    NCCL_BYTES,
    /* These have 32 bits. */
    NCCL_PEER,
    NCCL_ROOT,
    NCCL_RANK,
    NCCL_SIZE,
    NCCL_SPLIT_KEY,
    NCCL_FIELD_COUNT,
};

static inline const char *nccl_field_name(enum nccl_field field)
{
    static const char *const names[NCCL_FIELD_COUNT] = {"NCCL communicator ID",
                                                        "Message size [bytes]",
                                                        "Peer rank",
                                                        "Root",
                                                        "Rank",
                                                        "No. of ranks",
                                                        "Key"};
    return names[field];
}

/* Returns a RECORD_GROUP, a RECORD_COLLECTIVE without its time, thread and kind, or a zeroed one.
 */
static inline struct record nccl_record_of(const int64_t fields[NCCL_FIELD_COUNT])
{
    uint64_t group = fields[NCCL_GROUP] == NCCL_ABSENT ? 0 : (uint64_t)fields[NCCL_GROUP];
    int64_t peer = fields[NCCL_PEER] >= 0 ? fields[NCCL_PEER] : fields[NCCL_ROOT];
    /* A size together with a rank tells of a kernel's work, and not of a request. */
    if (fields[NCCL_BYTES] >= 0 && fields[NCCL_RANK] < 0)
        return (struct record){.type = RECORD_COLLECTIVE,
                               .as.collective = {.at_ns = 0,
                                                 .group = group,
                                                 .bytes = (uint64_t)fields[NCCL_BYTES],
                                                 .peer = peer < 0 ? -1 : (int32_t)peer}};
    if (!group || fields[NCCL_SIZE] <= 0 || fields[NCCL_RANK] < 0)
        return (struct record){0};
    /* A split gives its parent's rank and size. Its members are in order of key, then of that rank.
     */
    if (fields[NCCL_SPLIT_KEY] != NCCL_ABSENT)
        return (struct record){
            .type = RECORD_GROUP,
            .as.group = {.group = group,
                         .place = (int32_t)fields[NCCL_SPLIT_KEY] * (INT64_C(1) << 32) +
                                  (uint32_t)fields[NCCL_RANK]}};
    return (struct record){.type = RECORD_GROUP,
                           .as.group = {.group = group,
                                        .place = fields[NCCL_RANK],
                                        .size = (uint32_t)fields[NCCL_SIZE]}};
}
