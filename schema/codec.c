#include "schema/codec.h"

#include "base/number.h"

#include <string.h>

static const uint16_t body_sizes[] = {
    [RECORD_SOURCE] = sizeof(struct record_source),
    [RECORD_PROCESS] = sizeof(struct record_process),
    [RECORD_END] = sizeof(struct record_end),
    [RECORD_HEALTH] = sizeof(struct record_health),
    [RECORD_DEVICE] = sizeof(struct record_device),
    [RECORD_CONTEXT] = sizeof(struct record_context),
    [RECORD_STREAM] = sizeof(struct record_stream),
    [RECORD_KERNEL_NAME] = sizeof(struct record_name),
    [RECORD_CALL_NAME] = sizeof(struct record_name),
    [RECORD_KERNEL] = sizeof(struct record_kernel),
    [RECORD_COPY] = sizeof(struct record_transfer),
    [RECORD_FILL] = sizeof(struct record_transfer),
    [RECORD_CALL] = sizeof(struct record_call),
    [RECORD_CALL_ENTRY] = sizeof(struct record_call),
    [RECORD_OVERHEAD] = sizeof(struct record_overhead),
    [RECORD_FUNCTION] = sizeof(struct record_function),
    [RECORD_RANGE] = sizeof(struct record_range),
    [RECORD_STACK] = sizeof(struct record_site),
    [RECORD_SITE] = sizeof(struct record_site),
    [RECORD_GRAPH_EDGE] = sizeof(struct record_graph_edge),
    [RECORD_LABEL] = sizeof(struct record_label),
    [RECORD_WINDOW] = sizeof(struct record_window),
    [RECORD_MIGRATION] = sizeof(struct record_migration),
    [RECORD_BUFFER] = sizeof(struct record_buffer),
    [RECORD_BACKING] = sizeof(struct record_backing),
    [RECORD_REFUSAL] = sizeof(struct record_refusal),
    [RECORD_MEMORY_READING] = sizeof(struct record_memory_reading),
    [RECORD_RESERVE] = sizeof(struct record_reserve),
    [RECORD_GRAPH_NODE] = sizeof(struct record_graph_node),
    [RECORD_RAW_FRAME] = sizeof(struct record_raw_frame),
    [RECORD_FRAME] = sizeof(struct record_frame),
    [RECORD_SAMPLE] = sizeof(struct record_sample),
    [RECORD_COLLECTIVE] = sizeof(struct record_collective),
    [RECORD_ENDING] = sizeof(struct record_ending),
    [RECORD_WORK] = sizeof(struct record_work),
    [RECORD_READING] = sizeof(struct record_reading),
    [RECORD_DEVICE_LIMITS] = sizeof(struct record_device_limits),
    [RECORD_CODE] = sizeof(struct record_code),
    [RECORD_SAMPLED_FUNCTION] = sizeof(struct record_sampled_function),
    [RECORD_PC_SAMPLES] = sizeof(struct record_pc_samples),
    [RECORD_SOURCE_LINE] = sizeof(struct record_source_line),
    [RECORD_STALL] = sizeof(struct record_stall),
    [RECORD_GROUP] = sizeof(struct record_group),
};

struct record_header record_measure(const struct record *record)
{
    size_t type = record->type;
    uint16_t body_size = type < sizeof body_sizes / sizeof *body_sizes ? body_sizes[type] : 0;
    size_t size = sizeof(struct record_header) + body_size;
    if (record->text && *record->text)
        size += strnlen(record->text, RECORD_MAX_TEXT) + 1;
    return (struct record_header){.size = (uint32_t)round_up((int64_t)size, RECORD_ALIGNMENT),
                                  .type = (uint16_t)type,
                                  .body_size = body_size};
}

void record_encode(const struct record *record, struct record_header header, void *payload)
{
    memcpy(payload, &record->as, header.body_size);
    size_t text_room = header.size - sizeof header - header.body_size;
    if (text_room)
        memcpy((char *)payload + header.body_size, record->text,
               strnlen(record->text, text_room - 1));
}

bool record_header_is_valid(struct record_header header)
{
    return header.size % RECORD_ALIGNMENT == 0 && header.body_size % RECORD_ALIGNMENT == 0 &&
           header.size <= RECORD_MAX_SIZE && header.size >= sizeof header + header.body_size;
}

bool record_decode(struct record_header header, const void *payload, struct record *record)
{
    memset(record, 0, sizeof *record);
    record->type = header.type;
    memcpy(&record->as, payload, (size_t)min64(header.body_size, sizeof record->as));
    size_t text_room = header.size - sizeof header - header.body_size;
    record->text = text_room ? (const char *)payload + header.body_size : "";
    return !text_room || record->text[text_room - 1] == '\0';
}
