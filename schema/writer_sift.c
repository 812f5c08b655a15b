#include "schema/writer_sift.h"

#include "schema/writer_buffers.h"

static void sift_entry(const struct writer_process *process, unsigned tag, uint64_t value,
                       struct touch_text *sifted)
{
    bool is_address = tag == TOUCH_SOURCE || tag == TOUCH_DESTINATION || tag == TOUCH_STORED ||
                      tag >= TOUCH_ARGUMENT;
    if (!is_address || writer_buffer_for(process, value))
        touch_text_add(sifted, tag, value);
    else if (tag != TOUCH_STORED)
        touch_text_add(sifted, tag,
                       tag >= TOUCH_ARGUMENT && writer_may_be_address(process, value)
                           ? TOUCH_STRAY_WORD
                           : TOUCH_OTHER_WORD);
}

struct record writer_sift(const struct writer *writer, uint32_t source, const struct record *record,
                          struct touch_text *scratch)
{
    struct record sifted = *record;
    if (record->type != RECORD_CALL && record->type != RECORD_GRAPH_NODE)
        return sifted;
    uint32_t index = map_get(&writer->sources, source);
    touch_text_start(scratch);
    if (index != NONE && record->text && touch_text_is_valid(record->text))
        for (const char *entry = record->text; *entry; entry += TOUCH_ENTRY_BYTES)
            sift_entry(&writer->processes.items[index], (uint8_t)*entry, touch_text_value(entry),
                       scratch);
    sifted.text = touch_text_finish(scratch);
    return sifted;
}
