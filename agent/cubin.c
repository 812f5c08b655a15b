#include "agent/cubin.h"

#include "agent/peek.h"
#include "base/opcodes.h"

#include <stdlib.h>

enum {
    SECTION_CALL_GRAPH = SHT_LOPROC + 1,
};

bool cubin_read(const struct cubin *cubin, uint64_t offset, void *to, size_t size)
{
    return offset <= cubin->size && size <= cubin->size - offset &&
           peek_some(cubin->file + offset, to, size) == size;
}

/* Returns NULL on failure. A zero follows the copy, to end a last name. */
static void *copy_of(const struct cubin *cubin, uint64_t offset, size_t size)
{
    char *copy = size <= cubin->size ? calloc(size + 1, 1) : NULL;
    if (!copy || cubin_read(cubin, offset, copy, size))
        return copy;
    free(copy);
    return NULL;
}

static bool copy_table(const struct cubin *cubin, size_t index, struct cubin_table *table)
{
    if (table->bytes || index >= cubin->section_count)
        return false;
    const Elf64_Shdr *section = &cubin->sections[index];
    table->bytes = copy_of(cubin, section->sh_offset, section->sh_size);
    table->size = table->bytes ? section->sh_size : 0;
    return table->bytes;
}

bool cubin_open(struct cubin *cubin, const void *file, size_t size)
{
    *cubin = (struct cubin){.file = (uintptr_t)file, .size = size};
    Elf64_Ehdr header;
    if (!cubin_read(cubin, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    cubin->architecture = architecture_of_cubin(header.e_flags, header.e_ident[EI_ABIVERSION]);
    cubin->section_names = header.e_shstrndx;
    cubin->sections = copy_of(cubin, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    cubin->section_count = cubin->sections ? header.e_shnum : 0;
    bool ok = true;
    for (size_t index = 0; ok && index < cubin->section_count; index++) {
        const Elf64_Shdr *section = &cubin->sections[index];
        if (section->sh_type == SHT_SYMTAB)
            ok = copy_table(cubin, index, &cubin->symbols) &&
                 copy_table(cubin, section->sh_link, &cubin->names);
        else if (section->sh_type == SECTION_CALL_GRAPH)
            ok = copy_table(cubin, index, &cubin->call_graph);
    }
    return ok && cubin->symbols.bytes;
}

void cubin_free(struct cubin *cubin)
{
    free(cubin->sections);
    free(cubin->symbols.bytes);
    free(cubin->names.bytes);
    free(cubin->call_graph.bytes);
}

const char *cubin_symbol(const struct cubin *cubin, size_t index, Elf64_Sym *symbol)
{
    if (index >= cubin_symbol_count(cubin))
        return NULL;
    memcpy(symbol, cubin->symbols.bytes + index * sizeof *symbol, sizeof *symbol);
    return symbol->st_name < cubin->names.size ? cubin->names.bytes + symbol->st_name : NULL;
}

bool cubin_is_kernel(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_other & SYMBOL_IS_KERNEL;
}

const Elf64_Shdr *cubin_section_of(const struct cubin *cubin, const Elf64_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < cubin->section_count
               ? &cubin->sections[symbol->st_shndx]
               : NULL;
}
