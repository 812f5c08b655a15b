#include "agent/callees.h"

#include "agent/instruction_classes.h"

#include <string.h>

enum {
    /* The markers that open the parts of the graph that we read. */
    DIRECT_CALLS = -1,
    CALLS_THROUGH_POINTERS = -3,

    HANDED_UP = FUNCTION_CALLS_OTHERS | FUNCTION_LAUNCHES | FUNCTION_ALLOCATES | FUNCTION_PRINTS |
                CLASS_FLAGS | CLASS_REDUCES_ANGLES | CLASS_IS_INCOMPLETE,
    DEEPEST_CALL = 32,
};

struct edge {
    uint32_t caller;
    int32_t callee;
};

static uint32_t flags_of_callee(const char *name, const Elf64_Sym *symbol)
{
    if (strncmp(name, "__cuda", strlen("__cuda")) == 0)
        return strstr(name, "Launch") ? FUNCTION_LAUNCHES : 0;
    if (strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0)
        return FUNCTION_ALLOCATES;
    if (strcmp(name, "vprintf") == 0 || strcmp(name, "__assertfail") == 0)
        return FUNCTION_PRINTS;
    return symbol->st_shndx == SHN_UNDEF ? 0 : FUNCTION_CALLS_OTHERS;
}

bool callees_is_ordinary(const char *name, const Elf64_Sym *symbol)
{
    return flags_of_callee(name, symbol) == FUNCTION_CALLS_OTHERS;
}

/* Hands each callee's flags to its callers. Returns whether any changed. */
static bool pass_up(const struct cubin *cubin, uint32_t *flags)
{
    bool has_changed = false;
    int32_t part = 0;
    struct edge edge;
    for (size_t index = 0; index < cubin->call_graph.size / sizeof edge; index++) {
        memcpy(&edge, cubin->call_graph.bytes + index * sizeof edge, sizeof edge);
        if (edge.callee < 0)
            part = edge.callee;
        if (edge.callee < 0 || edge.caller >= cubin_symbol_count(cubin))
            continue;
        Elf64_Sym callee;
        const char *name = cubin_symbol(cubin, (uint32_t)edge.callee, &callee);
        uint32_t added = part == CALLS_THROUGH_POINTERS ? CLASS_IS_INCOMPLETE : 0;
        if (part == DIRECT_CALLS && name)
            added = (flags[edge.callee] & HANDED_UP) | flags_of_callee(name, &callee);
        has_changed |= (added & ~flags[edge.caller]) != 0;
        flags[edge.caller] |= added;
    }
    return has_changed;
}

void callees_find(const struct cubin *cubin, uint32_t *flags)
{
    for (int depth = 0; depth < DEEPEST_CALL && pass_up(cubin, flags); depth++)
        continue;
}
