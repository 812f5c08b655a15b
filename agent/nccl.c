#include "agent/nccl.h"

#include "agent/peek.h"
#include "agent/publish.h"
#include "base/clock.h"
#include "schema/nccl_payload.h"

#include <string.h>

enum {
    KEPT_SCHEMAS = 64,
    KEPT_GROUPS = 256,
    MOST_ENTRIES = 64,
    NAME_BYTES = 64,
};

/* By schema: where each field ends in a payload, or 0 if it has none. */
static _Atomic uint16_t field_ends[KEPT_SCHEMAS][NCCL_FIELD_COUNT];

static struct {
    atomic_bool is_set;
    struct record_group of;
} groups[KEPT_GROUPS];

static atomic_uint group_count;

static bool is_nccl_schema(const char *domain, uint64_t id)
{
    char name[NAME_BYTES];
    return id - PAYLOADS_FIRST_SCHEMA < KEPT_SCHEMAS &&
           strcmp(peek_text(domain, name, sizeof name), "NCCL") == 0;
}

static size_t size_of(enum nccl_field field)
{
    return field < NCCL_PEER ? sizeof(int64_t) : sizeof(int32_t);
}

void nccl_note_schema(const char *domain, const struct nvtx_schema *schema)
{
    if (!is_nccl_schema(domain, schema->id) || !schema->entries)
        return;
    struct nvtx_schema_entry entry;
    char name[NAME_BYTES];
    for (size_t i = 0;
         i < schema->entry_count && i < MOST_ENTRIES && peek_into(&entry, schema->entries + i);
         i++) {
        peek_text(entry.name, name, sizeof name);
        for (enum nccl_field field = 0; field < NCCL_FIELD_COUNT; field++)
            if (strcmp(name, nccl_field_name(field)) == 0)
                field_ends[schema->id - PAYLOADS_FIRST_SCHEMA][field] =
                    (uint16_t)(entry.offset + size_of(field));
    }
}

static int64_t field_of(const struct nvtx_payload *payload, enum nccl_field field)
{
    size_t end = field_ends[payload->schema - PAYLOADS_FIRST_SCHEMA][field];
    int64_t wide = 0;
    int32_t narrow = 0;
    bool is_wide = size_of(field) == sizeof wide;
    if (end < size_of(field) || end > payload->size ||
        !peek_all((const char *)payload->bytes + end - size_of(field),
                  is_wide ? (void *)&wide : (void *)&narrow, size_of(field)))
        return NCCL_ABSENT;
    return is_wide ? wide : narrow;
}

static void keep_group(struct record_group group)
{
    unsigned index = group_count < KEPT_GROUPS ? group_count++ : KEPT_GROUPS;
    if (index < KEPT_GROUPS) {
        groups[index].of = group;
        groups[index].is_set = true;
    }
}

void nccl_note_payload(const char *domain, const char *range, const struct nvtx_payload *given)
{
    struct nvtx_payload payload;
    if (!peek_into(&payload, given) || !payload.bytes || !is_nccl_schema(domain, payload.schema))
        return;
    int64_t fields[NCCL_FIELD_COUNT];
    for (enum nccl_field field = 0; field < NCCL_FIELD_COUNT; field++)
        fields[field] = field_of(&payload, field);
    struct record record = nccl_record_of(fields);
    int64_t now_ns = clock_now_ns();
    if (record.type == RECORD_GROUP) {
        keep_group(record.as.group);
        publish(&record);
    } else if (record.type == RECORD_COLLECTIVE && publish_covers(now_ns)) {
        record.as.collective.at_ns = now_ns;
        record.as.collective.thread = publish_thread();
        record.text = range;
        publish(&record);
    }
}

void nccl_publish_groups(void)
{
    for (size_t i = 0; i < KEPT_GROUPS; i++)
        if (groups[i].is_set)
            publish(&(struct record){.type = RECORD_GROUP, .as.group = groups[i].of});
}
