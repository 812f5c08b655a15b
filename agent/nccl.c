#include "agent/nccl.h"

#include "agent/publish.h"
#include "base/clock.h"

#include <string.h>

enum {
    KEPT_SCHEMAS = 64,
    KEPT_GROUPS = 256,
};

enum field {
    FIELD_GROUP,
    FIELD_BYTES,
    FIELD_PEER,
    FIELD_ROOT,
    FIELD_RANK,
    FIELD_SIZE,
    FIELD_SPLIT_KEY,
    FIELD_COUNT,
};

static const struct {
    const char *name;
    size_t size;
} fields[FIELD_COUNT] = {
    [FIELD_GROUP] = {"NCCL communicator ID", sizeof(int64_t)},
    [FIELD_BYTES] = {"Message size [bytes]", sizeof(int64_t)},
    [FIELD_PEER] = {"Peer rank", sizeof(int32_t)},
    [FIELD_ROOT] = {"Root", sizeof(int32_t)},
    [FIELD_RANK] = {"Rank", sizeof(int32_t)},
    [FIELD_SIZE] = {"No. of ranks", sizeof(int32_t)},
    [FIELD_SPLIT_KEY] = {"Key", sizeof(int32_t)},
};

/* By schema: where each field ends in a payload, or 0 if it has none. */
static _Atomic uint16_t field_ends[KEPT_SCHEMAS][FIELD_COUNT];

static struct {
    atomic_bool is_set;
    struct record_group of;
} groups[KEPT_GROUPS];

static atomic_uint group_count;

static bool is_nccl_schema(const char *domain, uint64_t id)
{
    return domain && id - PAYLOADS_FIRST_SCHEMA < KEPT_SCHEMAS && strcmp(domain, "NCCL") == 0;
}

void nccl_note_schema(const char *domain, const struct nvtx_schema *schema)
{
    if (!is_nccl_schema(domain, schema->id) || !schema->entries)
        return;
    for (size_t i = 0; i < schema->entry_count; i++)
        for (size_t field = 0; schema->entries[i].name && field < FIELD_COUNT; field++)
            if (strcmp(schema->entries[i].name, fields[field].name) == 0)
                field_ends[schema->id - PAYLOADS_FIRST_SCHEMA][field] =
                    (uint16_t)(schema->entries[i].offset + fields[field].size);
}

static int64_t field_of(const struct nvtx_payload *payload, enum field field, int64_t otherwise)
{
    size_t end = field_ends[payload->schema - PAYLOADS_FIRST_SCHEMA][field];
    if (end < fields[field].size || end > payload->size)
        return otherwise;
    int64_t wide = 0;
    int32_t narrow = 0;
    bool is_wide = fields[field].size == sizeof wide;
    memcpy(is_wide ? (void *)&wide : (void *)&narrow,
           (const char *)payload->bytes + end - fields[field].size, fields[field].size);
    return is_wide ? wide : narrow;
}

/* A split gives its parent's rank and size. Its members are in order of key, then of that rank. */
static void note_group(const struct nvtx_payload *payload, uint64_t id)
{
    struct record_group group = {id, field_of(payload, FIELD_RANK, 0),
                                 (uint32_t)field_of(payload, FIELD_SIZE, 0)};
    int64_t key = field_of(payload, FIELD_SPLIT_KEY, INT64_MIN);
    if (key != INT64_MIN)
        group = (struct record_group){id, key * (INT64_C(1) << 32) + (uint32_t)group.place};
    unsigned index = group_count < KEPT_GROUPS ? group_count++ : KEPT_GROUPS;
    if (index < KEPT_GROUPS) {
        groups[index].of = group;
        groups[index].is_set = true;
    }
    publish(&(struct record){RECORD_GROUP, .as.group = group});
}

void nccl_note_payload(const char *domain, const char *range, const struct nvtx_payload *payload)
{
    if (!payload || !payload->bytes || !is_nccl_schema(domain, payload->schema))
        return;
    uint64_t group = (uint64_t)field_of(payload, FIELD_GROUP, 0);
    int64_t bytes = field_of(payload, FIELD_BYTES, -1);
    if (bytes < 0 && group && field_of(payload, FIELD_SIZE, 0) > 0)
        note_group(payload, group);
    int64_t now_ns = clock_now_ns();
    /* One with a rank tells of a kernel's work, and not of a request. */
    if (bytes < 0 || field_of(payload, FIELD_RANK, -1) >= 0 || !publish_is_on() ||
        !publish_covers(now_ns))
        return;
    struct record_collective collective = {
        now_ns, group, (uint64_t)bytes, publish_thread(),
        .peer = (int32_t)field_of(payload, FIELD_PEER, field_of(payload, FIELD_ROOT, -1))};
    publish(&(struct record){RECORD_COLLECTIVE, .as.collective = collective, .text = range});
}

void nccl_publish_groups(void)
{
    for (size_t i = 0; i < KEPT_GROUPS; i++)
        if (groups[i].is_set)
            publish(&(struct record){RECORD_GROUP, .as.group = groups[i].of});
}
