#include "schema/writer_touches.h"

#include "base/demangle.h"
#include "base/signature.h"
#include "schema/touch_text.h"
#include "schema/writer_buffers.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LARGEST_DICTIONARY = 1 << 18 /* bounds the collector's memory */
};

struct set_builder {
    struct writer *writer;
    const struct writer_process *process;
    const char *parameters; /* the kernel's kinds, or NULL if they are not known */
    uint64_t bytes;
    bool stores_addresses, is_incomplete;
    size_t count;
    uint32_t regions[TOUCH_MOST_ENTRIES]; /* in order */
};

void writer_note_signature(struct writer *writer, struct writer_process *process, uint64_t key,
                           const char *symbol)
{
    if (!key)
        return;
    char *signature = demangle(symbol);
    char *kinds = signature_parameter_kinds(signature);
    map_put(&process->functions, key, intern_text(&writer->signatures, kinds, NULL));
    free(kinds);
    free(signature);
}

static void add_region(struct set_builder *set, const struct live_buffer *buffer, uint64_t address,
                       enum access access)
{
    uint64_t offset = address - (buffer ? buffer->address : 0);
    uint64_t key[] = {buffer ? buffer->id : (uint64_t)set->process->id << 32, offset, set->bytes,
                      access};
    bool is_new;
    uint32_t id = writer_look_up(set->writer, DICTIONARY_REGIONS,
                                 (uint32_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> 40) + access,
                                 key, sizeof key, &is_new);
    if (is_new)
        rows_insert(&set->writer->rows, TABLE_REGION, cell_int(id),
                    cell_if(buffer, (int64_t)key[0]), cell_int((int64_t)offset),
                    cell_nonzero((int64_t)set->bytes),
                    cell_text(vocabulary_word(&accesses, access)));
    size_t at = 0;
    while (at < set->count && set->regions[at] < id)
        at++;
    if (at < set->count && set->regions[at] == id)
        return;
    memmove(set->regions + at + 1, set->regions + at, (set->count++ - at) * sizeof id);
    set->regions[at] = id;
}

static void add_argument(struct set_builder *set, size_t parameter, uint64_t address)
{
    enum parameter_kind kind = set->parameters && parameter < strlen(set->parameters)
                                   ? (enum parameter_kind)set->parameters[parameter]
                                   : PARAMETER_OBJECT;
    const struct live_buffer *buffer = writer_buffer_at(set->process, address);
    if (!buffer) /* a pointer to the end of an array */
        buffer = writer_buffer_at(set->process, address - 1);
    if (!buffer) {
        set->is_incomplete |= parameter_is_pointer(kind);
        return;
    }
    /* The host writes into these without a call, so an untyped one may hold anything. */
    bool is_hosts = buffer->kind == BUFFER_PINNED || buffer->kind == BUFFER_MANAGED;
    bool is_table = kind == PARAMETER_TABLE || (is_hosts && !parameter_is_pointer(kind));
    add_region(set, buffer, address,
               is_table                          ? ACCESS_TABLE
               : kind == PARAMETER_CONST_POINTER ? ACCESS_READ
                                                 : ACCESS_MAY_WRITE);
}

static void add_range(struct set_builder *set, uint64_t address, bool is_source)
{
    const struct live_buffer *buffer = writer_buffer_at(set->process, address);
    if (buffer || is_source)
        add_region(set, buffer, address,
                   is_source               ? ACCESS_READ
                   : set->stores_addresses ? ACCESS_TABLE
                                           : ACCESS_WRITE);
    set->stores_addresses = false;
}

static void count_parameters(struct set_builder *set, uint64_t count)
{
    if (set->parameters && strlen(set->parameters) != count)
        set->parameters = NULL;
    /* A texture object is passed as a number, alone or in a struct. */
    set->is_incomplete |= set->process->has_textures && count &&
                          (!set->parameters || strchr(set->parameters, PARAMETER_OBJECT));
}

static void add_entry(struct set_builder *set, unsigned tag, uint64_t value)
{
    if (tag == TOUCH_KERNEL) {
        uint32_t known = map_get(&set->process->functions, value);
        set->parameters = known == NONE ? NULL : intern_get(&set->writer->signatures, known);
    } else if (tag == TOUCH_PARAMETERS) {
        count_parameters(set, value);
    } else if (tag == TOUCH_BYTES) {
        set->bytes = value;
    } else if (tag == TOUCH_SOURCE || tag == TOUCH_DESTINATION) {
        add_range(set, value, tag == TOUCH_SOURCE);
    } else if (tag == TOUCH_STORED) {
        set->stores_addresses |= writer_buffer_at(set->process, value) != NULL;
    } else if (tag >= TOUCH_ARGUMENT) {
        add_argument(set, tag - TOUCH_ARGUMENT, value);
    } else {
        set->is_incomplete = true;
    }
}

static uint32_t store_set(const struct set_builder *set)
{
    uint32_t hint = 0;
    for (size_t i = 0; i < set->count; i++)
        hint = 31 * hint + set->regions[i];
    bool is_new;
    uint32_t id = writer_look_up(set->writer, DICTIONARY_TOUCH_SETS, hint, set->regions,
                                 set->count * sizeof *set->regions, &is_new);
    if (!is_new)
        return id;
    char list[TOUCH_MOST_ENTRIES * sizeof "4294967295" + sizeof "[]"] = "[";
    size_t length = 1;
    for (size_t i = 0; i < set->count; i++)
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%" PRIu32, i ? "," : "",
                                   set->regions[i]);
    snprintf(list + length, sizeof list - length, "]");
    rows_insert(&set->writer->rows, TABLE_TOUCH_SET, cell_int(id), cell_text(list));
    return id;
}

struct cell writer_touch_set(struct writer *writer, struct writer_process *process,
                             const char *text)
{
    size_t length = strlen(text);
    if (!length || length % TOUCH_ENTRY_BYTES ||
        length > (size_t)TOUCH_MOST_ENTRIES * TOUCH_ENTRY_BYTES)
        return cell_if(false, 0);
    for (enum dictionary_kind kind = DICTIONARY_REGIONS; kind <= DICTIONARY_TOUCH_SETS; kind++)
        if (writer->dictionaries[kind].known.entries.count >= LARGEST_DICTIONARY)
            writer_forget(writer, kind);
    struct set_builder set;
    memset(&set, 0, offsetof(struct set_builder, regions));
    set.writer = writer;
    set.process = process;
    for (const char *entry = text; *entry; entry += TOUCH_ENTRY_BYTES)
        add_entry(&set, (uint8_t)*entry, touch_text_value(entry));
    return set.is_incomplete ? cell_if(false, 0) : cell_int(store_set(&set));
}
