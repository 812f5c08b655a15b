#include "agent/sampled_code.h"

#include "agent/cubin.h"
#include "agent/libraries.h"
#include "agent/peek.h"
#include "agent/publish.h"
#include "schema/code_text.h"

#include <stdlib.h>

/* A choice. A training step of PyTorch loads 118 MB. */
#define MOST_KEPT_BYTES ((size_t)256 << 20)

struct copy {
    struct copy *older;
    uint64_t crc;
    size_t size;
    bool has_sent_tables;
    uint8_t bytes[];
};

/* The lock is never held across a call of CUPTI, whose callbacks take it. */
static struct {
    pthread_mutex_t lock;
    struct copy *newest;
    char text[CODE_TEXT_BYTES];
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void put_first(struct copy *copy)
{
    copy->older = kept.newest;
    kept.newest = copy;
}

/* Returns NULL if there is none. */
static struct copy *bring_forward(uint64_t crc)
{
    struct copy **link = &kept.newest;
    while (*link && (*link)->crc != crc)
        link = &(*link)->older;
    struct copy *copy = *link;
    if (copy) {
        *link = copy->older;
        put_first(copy);
    }
    return copy;
}

static void keep_at_most(size_t bytes)
{
    struct copy **link = &kept.newest;
    for (; *link && (*link)->size <= bytes; link = &(*link)->older)
        bytes -= (*link)->size;
    while (*link) {
        struct copy *dropped = *link;
        *link = dropped->older;
        free(dropped);
    }
}

void sampled_code_keep(const void *cubin, size_t size)
{
    struct copy *copy = size && size <= MOST_KEPT_BYTES ? malloc(sizeof *copy + size) : NULL;
    if (!copy)
        return;
    *copy = (struct copy){.size = size};
    CUpti_GetCubinCrcParams crc = {
        .size = CUpti_GetCubinCrcParamsSize, .cubinSize = size, .cubin = copy->bytes};
    bool is_wanted = peek_some((uintptr_t)cubin, copy->bytes, size) == size &&
                     cupti.GetCubinCrc(&crc) == CUPTI_SUCCESS;
    copy->crc = crc.cubinCrc;
    pthread_mutex_lock(&kept.lock);
    if (is_wanted && !bring_forward(copy->crc)) {
        keep_at_most(MOST_KEPT_BYTES - size);
        put_first(copy);
    } else {
        free(copy);
    }
    pthread_mutex_unlock(&kept.lock);
}

static bool send_part(const struct copy *copy, uint64_t offset, uint64_t size)
{
    bool ok = offset <= copy->size && size <= copy->size - offset;
    for (uint64_t at = 0; ok && at < size; at += CODE_PART_BYTES) {
        code_text_encode(kept.text, copy->bytes + offset + at,
                         size - at < CODE_PART_BYTES ? size - at : CODE_PART_BYTES);
        ok = publish_await_room() &&
             publish(&(struct record){
                 .type = RECORD_CODE,
                 .as.code = {.cubin = copy->crc, .offset = offset + at, .cubin_bytes = copy->size},
                 .text = kept.text});
    }
    return ok;
}

static bool is_table(const struct cubin *cubin, const Elf64_Shdr *section)
{
    static const char *const of_lines[] = {".debug_line", ".debug_str", ".rel.debug_line",
                                           ".rela.debug_line"};
    char name[sizeof ".rela.debug_line"];
    bool is_wanted = section->sh_type == SHT_SYMTAB || section->sh_type == SHT_STRTAB;
    if (is_wanted || section->sh_flags & SHF_ALLOC ||
        cubin->section_names >= cubin->section_count ||
        !cubin_read(cubin, cubin->sections[cubin->section_names].sh_offset + section->sh_name, name,
                    sizeof name))
        return is_wanted;
    for (size_t i = 0; i < sizeof of_lines / sizeof *of_lines; i++)
        is_wanted |= strncmp(name, of_lines[i], sizeof name) == 0;
    return is_wanted;
}

static bool send_tables(const struct copy *copy, const struct cubin *cubin)
{
    Elf64_Ehdr header;
    memcpy(&header, copy->bytes, sizeof header);
    bool ok = send_part(copy, 0, sizeof header) &&
              send_part(copy, header.e_shoff, cubin->section_count * sizeof *cubin->sections);
    for (size_t index = 0; ok && index < cubin->section_count; index++) {
        const Elf64_Shdr *section = &cubin->sections[index];
        ok = !is_table(cubin, section) || send_part(copy, section->sh_offset, section->sh_size);
    }
    return ok;
}

/* Returns NULL if the cubin does not define it. */
static const Elf64_Shdr *code_of(const struct cubin *cubin, const char *function)
{
    for (size_t index = 0; index < cubin_symbol_count(cubin); index++) {
        Elf64_Sym symbol;
        const char *name = cubin_symbol(cubin, index, &symbol);
        if (name && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && strcmp(name, function) == 0)
            return cubin_section_of(cubin, &symbol);
    }
    return NULL;
}

static bool send_function(struct copy *copy, const char *symbol)
{
    struct cubin cubin;
    const Elf64_Shdr *code =
        cubin_open(&cubin, copy->bytes, copy->size) ? code_of(&cubin, symbol) : NULL;
    if (code && !copy->has_sent_tables)
        copy->has_sent_tables = send_tables(copy, &cubin);
    bool ok = code && copy->has_sent_tables && send_part(copy, code->sh_offset, code->sh_size);
    cubin_free(&cubin);
    return ok;
}

void sampled_code_publish(uint64_t function, uint64_t cubin, const char *symbol)
{
    pthread_mutex_lock(&kept.lock);
    struct copy *copy = bring_forward(cubin);
    bool has_code = copy && send_function(copy, symbol);
    pthread_mutex_unlock(&kept.lock);
    publish(&(struct record){
        .type = RECORD_SAMPLED_FUNCTION,
        .as.sampled_function = {.function = function, .cubin = has_code ? cubin : 0},
        .text = symbol});
}

void sampled_code_forget(void)
{
    pthread_mutex_lock(&kept.lock);
    keep_at_most(0);
    pthread_mutex_unlock(&kept.lock);
}
