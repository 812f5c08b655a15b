#include "viewer-cli/import/nsys_collectives.h"

#include "schema/nccl_payload.h"

#include <yajl/yajl_tree.h>

void nsys_add_payload(struct foreign *foreign, uint32_t pid, const struct record_range *range,
                      const char *name, const char *json)
{
    yajl_val payload = yajl_tree_parse(json, NULL, 0);
    int64_t fields[NCCL_FIELD_COUNT];
    for (enum nccl_field field = 0; field < NCCL_FIELD_COUNT; field++) {
        yajl_val value =
            yajl_tree_get(payload, (const char *[]){nccl_field_name(field), NULL}, yajl_t_number);
        /* From the digits, since an id can be too large for yajl's integers. */
        fields[field] = value ? (int64_t)strtoull(value->u.number.r, NULL, 10) : NCCL_ABSENT;
    }
    yajl_tree_free(payload);
    struct record record = nccl_record_of(fields);
    if (record.type == RECORD_COLLECTIVE) {
        record.as.collective.at_ns = range->start_ns;
        record.as.collective.thread = range->thread;
        record.text = name;
    }
    if (record.type)
        foreign_add(foreign, pid, record);
}
