/* The parts of NVTX's payload extension that the agent uses. Older toolkits lack its header. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PAYLOADS_MODULE 2
#define PAYLOADS_EVENT_TYPE ((int32_t)0xDFBD0009) /* an event's payload then points to a list */
#define PAYLOADS_FIRST_SCHEMA (UINT64_C(1) << 24) /* of those that a library numbers itself */
#define PAYLOADS_SCHEMA_HAS_ID (1U << 8)

enum payloads_slot {
    SLOT_REGISTER_SCHEMA = 0,
    SLOT_POP = 4,
    SLOT_IS_ENABLED = 7,
};

struct nvtx_module {
    uint16_t version, size, module, compatibility;
    size_t segment_count;
    struct {
        size_t id, slot_count;
        intptr_t *slots;
    } * segments;
};

struct nvtx_payload {
    uint64_t schema;
    size_t size;
    const void *bytes;
};

struct nvtx_schema_entry {
    uint64_t flags, type;
    const char *name, *description;
    uint64_t detail, offset;
    const void *semantics, *reserved;
};

struct nvtx_schema {
    uint64_t valid_fields;
    const char *name;
    uint64_t type, flags;
    const struct nvtx_schema_entry *entries;
    size_t entry_count, size, alignment;
    uint64_t id;
};
