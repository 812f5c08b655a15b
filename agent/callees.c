#include "agent/callees.h"

#include "schema/record.h"

#include <elf.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECTION_CALL_GRAPH = SHT_LOPROC + 1,
    SYMBOL_IS_KERNEL = 0x10, /* in st_other */
    DIRECT_CALLS = -1,       /* the marker that opens the part of the graph that we read */
    DEEPEST_CALL = 32,
    SLOT_BITS = 16,
    PROBES = 8,
    FLAG_MASK = 0xff,
};

/* A symbol's hash, with its flags in the lowest byte. */
static _Atomic uint64_t slots[1 << SLOT_BITS];

struct span {
    const char *bytes;
    size_t size;
};

struct call_graph {
    struct span edges, symbols, names, sections;
};

struct edge {
    uint32_t caller;
    int32_t callee;
};

static uint64_t key_of(const char *symbol)
{
    uint64_t hash = 0;
    for (; *symbol; symbol++)
        hash = (hash ^ (uint8_t)*symbol ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return hash & ~(uint64_t)FLAG_MASK;
}

/* The slot that holds `key`, or a free one. With neither, another kernel is forgotten. */
static _Atomic uint64_t *slot_for(uint64_t key)
{
    size_t home = key >> (64 - SLOT_BITS);
    for (size_t probe = 0; probe < PROBES; probe++) {
        uint64_t found = atomic_load(&slots[home ^ probe]);
        if (!found || (found & ~(uint64_t)FLAG_MASK) == key)
            return &slots[home ^ probe];
    }
    return &slots[home];
}

uint32_t callees_of(const char *symbol)
{
    uint64_t key = key_of(symbol);
    uint64_t found = atomic_load(slot_for(key));
    return (found & ~(uint64_t)FLAG_MASK) == key ? (uint32_t)found & FLAG_MASK : 0;
}

static bool read_item(struct span table, size_t index, void *item, size_t size)
{
    if (!table.bytes || index >= table.size / size)
        return false;
    memcpy(item, table.bytes + index * size, size);
    return true;
}

static struct span part_of(struct span file, uint64_t offset, uint64_t size)
{
    bool fits = offset <= file.size && size <= file.size - offset;
    return fits ? (struct span){file.bytes + offset, size} : (struct span){0};
}

static bool find_call_graph(struct span file, struct call_graph *graph)
{
    Elf64_Ehdr header;
    if (!read_item(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    struct span sections = part_of(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    Elf64_Shdr edges;
    Elf64_Shdr symbols;
    Elf64_Shdr names;
    for (size_t index = 0; read_item(sections, index, &edges, sizeof edges); index++) {
        if (edges.sh_type != SECTION_CALL_GRAPH ||
            !read_item(sections, edges.sh_link, &symbols, sizeof symbols) ||
            !read_item(sections, symbols.sh_link, &names, sizeof names))
            continue;
        *graph = (struct call_graph){part_of(file, edges.sh_offset, edges.sh_size),
                                     part_of(file, symbols.sh_offset, symbols.sh_size),
                                     part_of(file, names.sh_offset, names.sh_size), sections};
        return graph->names.size && !graph->names.bytes[graph->names.size - 1];
    }
    return false;
}

/* Returns the symbol's name, or NULL if there is no such symbol. */
static const char *read_symbol(const struct call_graph *graph, uint32_t index, Elf64_Sym *symbol)
{
    return read_item(graph->symbols, index, symbol, sizeof *symbol) &&
                   symbol->st_name < graph->names.size
               ? graph->names.bytes + symbol->st_name
               : NULL;
}

static uint8_t flags_of_callee(const char *name, const Elf64_Sym *symbol)
{
    if (strncmp(name, "__cuda", strlen("__cuda")) == 0)
        return strstr(name, "Launch") ? FUNCTION_LAUNCHES : 0;
    if (strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0)
        return FUNCTION_ALLOCATES;
    if (strcmp(name, "vprintf") == 0 || strcmp(name, "__assertfail") == 0)
        return FUNCTION_PRINTS;
    return symbol->st_shndx == SHN_UNDEF ? 0 : FUNCTION_CALLS_OTHERS;
}

/* Hands each callee's flags to its callers. Returns whether any changed. */
static bool pass_up(const struct call_graph *graph, uint8_t *flags)
{
    bool has_changed = false;
    bool is_direct = false;
    struct edge edge;
    for (size_t index = 0; read_item(graph->edges, index, &edge, sizeof edge); index++) {
        if (edge.callee < 0)
            is_direct = edge.callee == DIRECT_CALLS;
        Elf64_Sym caller;
        Elf64_Sym callee;
        const char *caller_name = read_symbol(graph, edge.caller, &caller);
        const char *callee_name = read_symbol(graph, (uint32_t)edge.callee, &callee);
        if (!is_direct || !caller_name || !callee_name)
            continue;
        uint8_t added = flags[edge.callee] | flags_of_callee(callee_name, &callee);
        if (!(added & ~flags[edge.caller]))
            continue;
        has_changed = true;
        flags[edge.caller] |= added;
        if (caller.st_other & SYMBOL_IS_KERNEL)
            atomic_store(slot_for(key_of(caller_name)), key_of(caller_name) | flags[edge.caller]);
    }
    return has_changed;
}

/* Such as Array<float>::rank. CUDA allows a class no static member but constants, to which NVRTC
 * gives memory all the same. A variable that is itself a template ends with its arguments. */
static bool is_member_of_template(const char *symbol)
{
    size_t length = strlen(symbol);
    if (strncmp(symbol, "_ZN", 3) != 0 || strcmp(symbol + length - 2, "EE") == 0)
        return false;
    char *at = (char *)symbol + 3;
    for (size_t name; *at >= '1' && *at <= '9' && (name = strtoul(at, &at, 10)) <= strlen(at);)
        at += name;
    return *at == 'I';
}

/* The compiler's own strings and tables are no variables of the program's, nor are the empty
 * objects in Thrust's and libcu++'s headers. */
static bool has_globals(const struct call_graph *graph)
{
    Elf64_Sym symbol;
    Elf64_Shdr section;
    for (uint32_t index = 0; index < graph->symbols.size / sizeof symbol; index++) {
        const char *name = read_symbol(graph, index, &symbol);
        if (name && symbol.st_size > 1 && ELF64_ST_TYPE(symbol.st_info) != STT_FUNC &&
            *name != '$' && strncmp(name, "__", 2) != 0 && !is_member_of_template(name) &&
            read_item(graph->sections, symbol.st_shndx, &section, sizeof section) &&
            section.sh_flags & SHF_WRITE && !(section.sh_flags & SHF_INFO_LINK))
            return true;
    }
    return false;
}

static void flag_all_kernels(const struct call_graph *graph, const uint8_t *flags, uint8_t flag)
{
    Elf64_Sym symbol;
    for (uint32_t index = 0; index < graph->symbols.size / sizeof symbol; index++) {
        const char *name = read_symbol(graph, index, &symbol);
        if (name && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & SYMBOL_IS_KERNEL)
            atomic_store(slot_for(key_of(name)), key_of(name) | flags[index] | flag);
    }
}

void callees_note_module(const void *cubin, size_t size)
{
    struct call_graph graph;
    if (!cubin || !find_call_graph((struct span){cubin, size}, &graph))
        return;
    uint8_t *flags = calloc(graph.symbols.size / sizeof(Elf64_Sym) + 1, sizeof *flags);
    for (int depth = 0; flags && depth < DEEPEST_CALL && pass_up(&graph, flags); depth++)
        continue;
    if (flags && has_globals(&graph))
        flag_all_kernels(&graph, flags, FUNCTION_HAS_GLOBALS);
    free(flags);
}
