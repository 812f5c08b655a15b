/* The tables of a module's ELF file, copied out of wherever the driver or the program keeps it. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

/* A copy of one section. */
struct cubin_table {
    char *bytes;
    size_t size;
};

struct cubin {
    uintptr_t file;
    size_t size;
    int architecture; /* 90 for sm_90 */
    Elf64_Shdr *sections;
    size_t section_count;
    size_t section_names;                          /* the section that holds them */
    struct cubin_table symbols, names, call_graph; /* the last may be empty */
};

/* Returns false for bytes that are no cubin, or that cannot be read. Free it in either case. */
bool cubin_open(struct cubin *cubin, const void *file, size_t size);
void cubin_free(struct cubin *cubin);

static inline size_t cubin_symbol_count(const struct cubin *cubin)
{
    return cubin->symbols.size / sizeof(Elf64_Sym);
}

/* Returns the symbol's name, or NULL if there is no such symbol. */
const char *cubin_symbol(const struct cubin *cubin, size_t index, Elf64_Sym *symbol);

bool cubin_is_kernel(const Elf64_Sym *symbol);

/* Returns NULL for a symbol that is defined elsewhere. */
const Elf64_Shdr *cubin_section_of(const struct cubin *cubin, const Elf64_Sym *symbol);

/* Copies a part of the file. Returns false if that is not all there. */
bool cubin_read(const struct cubin *cubin, uint64_t offset, void *to, size_t size);
