#include "schema/writer_touches.h"

#include "base/number.h"
#include "base/signature.h"
#include "schema/touch_text.h"
#include "schema/writer_buffers.h"
#include "schema/writer_kernels.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LARGEST_DICTIONARY = 1 << 18, /* bounds the collector's memory */
    MOST_GUESSES = 4096,          /* that can be withdrawn later */
    MOST_REGIONS = 2 * TOUCH_MOST_ENTRIES,
};

/* An argument that points to the start of a buffer. */
struct start {
    const struct live_buffer *buffer;
    unsigned parameter;
    enum access access;
};

struct set_builder {
    struct writer *writer;
    struct writer_process *process;
    struct writer_kernel *kernel; /* or NULL */
    const char *parameters;       /* its kinds, or NULL if they are not known */
    struct set_use *use;
    struct live_buffer *last_argument; /* or NULL */
    size_t guess_count;
    uint64_t bytes;
    bool stores_addresses, is_incomplete;
    size_t count, start_count;
    struct {
        uint32_t opacity;
        uint32_t regions[MOST_REGIONS]; /* in order */
    } key;
    struct start starts[TOUCH_MOST_ENTRIES];
};

static void add_opacity(struct set_builder *set, enum opacity opacity)
{
    if (set->key.opacity == OPACITY_NONE)
        set->key.opacity = opacity;
}

/* Keeps what model/explain/conflicts.c and cells.c would find if they saw every operation. */
static void use_buffer(struct set_builder *set, struct live_buffer *buffer, uint64_t offset,
                       enum access access, bool is_guess)
{
    struct set_use *use = set->use;
    if (buffer->is_exposed || (buffer->holds_addresses && !set->bytes))
        use->stream = NO_STREAM;
    else if (buffer->stream && buffer->stream != use->stream)
        use->stream = use->stream == ANY_STREAM ? buffer->stream : NO_STREAM;
    use->names_host_memory |= buffer->kind == BUFFER_PINNED || buffer->kind == BUFFER_MANAGED;
    buffer->first_use_ns =
        buffer->was_used ? min64(buffer->first_use_ns, use->from_ns) : use->from_ns;
    buffer->last_use_ns = buffer->was_used ? max64(buffer->last_use_ns, use->to_ns) : use->to_ns;
    buffer->was_used = buffer->has_unstored_use = true;
    buffer->is_sliced |= offset && !is_guess;
    if (is_guess) {
        set->guess_count++;
    } else if (set->bytes) {
        buffer->is_output |= buffer->was_argument;
    } else {
        buffer->is_output |= access != ACCESS_MAY_WRITE;
        buffer->has_inner_pointer |= offset != 0;
        buffer->was_argument = true;
        set->last_argument = buffer;
    }
}

/* A region that is only a guess has that guess's number, and a row of its own. */
static void add_region(struct set_builder *set, struct live_buffer *buffer, uint64_t address,
                       enum access access, uint64_t guess)
{
    uint64_t offset = buffer ? address - buffer->address : 0;
    uint64_t key[] = {buffer ? buffer->id : (uint64_t)set->process->id << 32, offset, set->bytes,
                      access | guess << 8};
    bool is_new;
    uint32_t id = writer_look_up(set->writer, DICTIONARY_REGIONS,
                                 (uint32_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> 40) + access,
                                 key, sizeof key, &is_new);
    if (is_new)
        rows_insert(&set->writer->rows, TABLE_REGION, cell_int(id),
                    cell_if(buffer, (int64_t)key[0]), cell_int((int64_t)offset),
                    cell_nonzero((int64_t)set->bytes),
                    cell_text(vocabulary_word(&accesses, access)));
    if (is_new && guess && set->process->guesses.count < MOST_GUESSES)
        array_push(&set->process->guesses, (struct guessed_region){guess, id});
    if (buffer && access == ACCESS_TABLE && !buffer->holds_addresses) {
        buffer->holds_addresses = true;
        rows_insert(&set->writer->rows, TABLE_BUFFER_TABLE, cell_int(buffer->id));
        if (buffer->was_argument)
            writer_doubt_buffer_uses(set->writer, buffer);
    }
    if (buffer)
        use_buffer(set, buffer, offset, access, guess);
    uint32_t *regions = set->key.regions;
    size_t at = 0;
    while (at < set->count && regions[at] < id)
        at++;
    if (at < set->count && regions[at] == id)
        return;
    memmove(regions + at + 1, regions + at, (set->count++ - at) * sizeof id);
    regions[at] = id;
}

static enum parameter_kind kind_of(const struct set_builder *set, unsigned parameter)
{
    return set->parameters && parameter < strlen(set->parameters)
               ? (enum parameter_kind)set->parameters[parameter]
               : PARAMETER_OBJECT;
}

/* A pointer into the middle of a buffer may be meant for a neighbour, as one before an array is. */
static void add_argument(struct set_builder *set, unsigned parameter, uint64_t address)
{
    enum parameter_kind kind = kind_of(set, parameter);
    struct live_buffer *buffer = writer_buffer_for(set->process, address);
    if (!buffer) {
        if (parameter_is_pointer(kind) || writer_may_be_address(set->process, address))
            add_opacity(set, OPACITY_POINTER);
        return;
    }
    /* The host writes into these without a call, so an untyped one may hold anything. */
    bool is_hosts = buffer->kind == BUFFER_PINNED || buffer->kind == BUFFER_MANAGED;
    bool is_table = kind == PARAMETER_TABLE || (is_hosts && !parameter_is_pointer(kind));
    enum access access = is_table                          ? ACCESS_TABLE
                         : kind == PARAMETER_CONST_POINTER ? ACCESS_READ
                                                           : ACCESS_MAY_WRITE;
    add_region(set, buffer, address, access, 0);
    if (address == buffer->address)
        set->starts[set->start_count++] =
            (struct start){.buffer = buffer, .parameter = parameter, .access = access};
    else if (address != buffer->end)
        add_opacity(set, OPACITY_POINTER);
}

static void withdraw_guess(struct set_builder *set, uint64_t guess)
{
    size_t kept = 0;
    array_each (guessed, &set->process->guesses) {
        if (guessed->guess == guess)
            rows_insert(&set->writer->rows, TABLE_REGION_WITHDRAWAL, cell_int(guessed->region));
        else
            set->process->guesses.items[kept++] = *guessed;
    }
    set->process->guesses.count = kept;
}

/* Where one buffer ends as the next begins, a pointer there may mean either, and so names both.
 * Two things show that a parameter takes starts, in its earlier launches too: a value at which no
 * buffer ends, or one that as an end would give the kernel one buffer both as constant and not. A
 * struct can hold both kinds. */
static void add_buffer_below(struct set_builder *set, const struct start *start)
{
    struct live_buffer *below = writer_buffer_at(set->process, start->buffer->address - 1);
    bool is_named = false;
    bool is_start = !below;
    uint64_t bit = start->parameter < 64 ? UINT64_C(1) << start->parameter : 0;
    for (const struct start *other = set->starts; other < set->starts + set->start_count; other++) {
        bit = other != start && other->parameter == start->parameter ? 0 : bit;
        is_named |= other->buffer == below;
        is_start |= other->buffer == below && other->access != start->access;
    }
    if (set->kernel->takes_starts & bit)
        return;
    uint64_t guess =
        bit ? 1 + (uint64_t)(set->kernel - set->process->kernels.items) * 64 + start->parameter : 0;
    if (is_start && bit) {
        set->kernel->takes_starts |= bit;
        withdraw_guess(set, guess);
    } else if (below && !is_named) {
        add_region(set, below, below->end, start->access, guess);
    }
}

static void add_range(struct set_builder *set, uint64_t address, bool is_source)
{
    struct live_buffer *buffer = writer_buffer_at(set->process, address);
    set->use->names_host_memory |= !buffer;
    if (buffer || is_source)
        add_region(set, buffer, address,
                   is_source               ? ACCESS_READ
                   : set->stores_addresses ? ACCESS_TABLE
                                           : ACCESS_WRITE,
                   0);
    set->stores_addresses = is_source && buffer && buffer->holds_addresses;
}

static void add_entry(struct set_builder *set, unsigned tag, uint64_t value)
{
    if (tag == TOUCH_KERNEL) {
        set->kernel = writer_kernel_of(set->process, value);
        add_opacity(set, writer_kernel_opacity(set->kernel));
    } else if (tag == TOUCH_PARAMETERS) {
        set->parameters = set->kernel && strlen(set->kernel->parameters) == value
                              ? set->kernel->parameters
                              : NULL;
    } else if (tag == TOUCH_BYTES) {
        set->bytes = value;
    } else if (tag == TOUCH_SOURCE || tag == TOUCH_DESTINATION) {
        add_range(set, value, tag == TOUCH_SOURCE);
    } else if (tag == TOUCH_STORED) {
        set->stores_addresses |= writer_buffer_for(set->process, value) != NULL;
    } else if (tag == TOUCH_HIDDEN_WORK) {
        add_opacity(set, OPACITY_GRAPH);
    } else if (tag >= TOUCH_ARGUMENT) {
        add_argument(set, tag - TOUCH_ARGUMENT, value);
    } else {
        set->is_incomplete = true;
    }
}

static uint32_t store_set(const struct set_builder *set)
{
    const uint32_t *regions = set->key.regions;
    uint32_t hint = set->key.opacity;
    for (size_t i = 0; i < set->count; i++)
        hint = 31 * hint + regions[i];
    bool is_new;
    uint32_t id = writer_look_up(set->writer, DICTIONARY_TOUCH_SETS, hint, &set->key,
                                 (1 + set->count) * sizeof *regions, &is_new);
    if (!is_new)
        return id;
    char list[MOST_REGIONS * sizeof "4294967295" + sizeof "[]"] = "[";
    size_t length = 1;
    for (size_t i = 0; i < set->count; i++)
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%" PRIu32, i ? "," : "",
                                   regions[i]);
    snprintf(list + length, sizeof list - length, "]");
    rows_insert(&set->writer->rows, TABLE_TOUCH_SET, cell_int(id), cell_text(list),
                cell_nonempty(vocabulary_word(&opacities, set->key.opacity)));
    return id;
}

struct cell writer_touch_set(struct writer *writer, struct writer_process *process,
                             const char *text, struct set_use *use)
{
    if (!touch_text_is_valid(text))
        return cell_if(false, 0);
    for (enum dictionary_kind kind = DICTIONARY_REGIONS; kind <= DICTIONARY_TOUCH_SETS; kind++)
        if (writer->dictionaries[kind].known.entries.count >= LARGEST_DICTIONARY)
            writer_forget(writer, kind);
    struct set_builder set;
    memset(&set, 0, offsetof(struct set_builder, key));
    set.key.opacity = OPACITY_NONE;
    set.writer = writer;
    set.process = process;
    set.use = use;
    for (const char *entry = text; *entry; entry += TOUCH_ENTRY_BYTES)
        add_entry(&set, (uint8_t)*entry, touch_text_value(entry));
    for (size_t i = 0; set.kernel && set.key.opacity == OPACITY_NONE && i < set.start_count; i++)
        add_buffer_below(&set, &set.starts[i]);
    if (set.last_argument && set.count <= 1 + set.guess_count)
        set.last_argument->is_output = true;
    if (set.key.opacity != OPACITY_NONE)
        use->stream = NO_STREAM;
    use->is_named = !set.is_incomplete;
    return set.is_incomplete ? cell_if(false, 0) : cell_int(store_set(&set));
}
