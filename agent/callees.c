#include "agent/callees.h"

#include "schema/record.h"

#include <string.h>

enum {
    DIRECT_CALLS = -1, /* the marker that opens the part of the graph that we read */
    DEEPEST_CALL = 32,
};

struct edge {
    uint32_t caller;
    int32_t callee;
};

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
static bool pass_up(const struct cubin *cubin, uint8_t *flags)
{
    bool has_changed = false;
    bool is_direct = false;
    struct edge edge;
    for (size_t index = 0; index < cubin->call_graph.size / sizeof edge; index++) {
        memcpy(&edge, cubin->call_graph.bytes + index * sizeof edge, sizeof edge);
        if (edge.callee < 0)
            is_direct = edge.callee == DIRECT_CALLS;
        Elf64_Sym callee;
        const char *name = cubin_symbol(cubin, (uint32_t)edge.callee, &callee);
        if (!is_direct || !name || edge.caller >= cubin_symbol_count(cubin))
            continue;
        uint8_t added = flags[edge.callee] | flags_of_callee(name, &callee);
        has_changed |= (added & ~flags[edge.caller]) != 0;
        flags[edge.caller] |= added;
    }
    return has_changed;
}

void callees_find(const struct cubin *cubin, uint8_t *flags)
{
    for (int depth = 0; depth < DEEPEST_CALL && pass_up(cubin, flags); depth++)
        continue;
}
