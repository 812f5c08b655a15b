#include "viewer-cli/import/nsys_stacks.h"

#include "base/number.h"
#include "viewer-cli/import/foreign_stacks.h"

#include <fnmatch.h>
#include <string.h>

/* nsys samples each millisecond unless it is told otherwise. */
#define SAMPLE_NS MILLISECOND_NS

enum {
    ID_MASK = 0xffffff
};

struct link {
    uint32_t chain, depth; /* 0 is the innermost */
    struct frame frame;
};

struct chains {
    ARRAY(struct link) links;
    struct map stacks; /* by chain */
};

uint32_t nsys_take_pid(struct tables *tables, uint32_t *thread)
{
    uint64_t global = (uint64_t)tables_integer(tables);
    if (thread)
        *thread = global & ID_MASK;
    return global >> 24 & ID_MASK;
}

static void add_link(struct tables *tables)
{
    struct chains *chains = tables->context;
    struct link link = {.chain = tables_id(tables)};
    link.depth = tables_id(tables);
    const char *symbol = tables_string(tables);
    const char *module = basename(tables_string(tables));
    bool has_name = !tables_integer(tables) && strncmp(symbol, "0x", 2) != 0;
    bool is_cuda =
        fnmatch("@(cuda[A-Z]|__cuda|libcudart_|__device_stub)*", symbol, FNM_EXTMATCH) == 0;
    if (tables_integer(tables) || is_cuda || !*module || *module == '[' ||
        fnmatch("lib@(cuda.|cudart|cupti|ToolsInjection)*", module, FNM_EXTMATCH) == 0)
        return;
    link.frame =
        (struct frame){.function = has_name ? symbol : NULL,
                       .file = NULL,
                       .module = module,
                       .is_own = has_name && !strstr(module, ".so") && !strstr(module, "python") &&
                                 strcmp(symbol, "_start") != 0};
    array_push(&chains->links, link);
}

static int compare_links(const void *left, const void *right)
{
    const struct link *a = left;
    const struct link *b = right;
    return a->chain != b->chain ? compare64(a->chain, b->chain) : compare64(b->depth, a->depth);
}

static uint32_t stack_of(const struct map *stacks, uint32_t chain)
{
    uint32_t stack = map_get(stacks, chain);
    return stack == NONE ? 0 : stack;
}

uint32_t nsys_take_stack(struct tables *tables, const struct map *stacks)
{
    bool has_chain = !tables_next_is_null(tables);
    uint32_t chain = tables_id(tables);
    return has_chain ? stack_of(stacks, chain) : 0;
}

static void read_chains(struct tables *tables, struct chains *chains, const char *table)
{
    map_free(&chains->stacks);
    *chains = (struct chains){0};
    tables_each(tables, table, "id stackDepth symbol module unresolved kernelMode", add_link);
    array_sort(&chains->links, compare_links);
    array_each (link, &chains->links)
        map_put(
            &chains->stacks, link->chain,
            foreign_stack(&tables->foreign, stack_of(&chains->stacks, link->chain), &link->frame));
    array_free(&chains->links);
}

static void add_system_call(struct tables *tables)
{
    struct foreign_scope scope = {.start_ns = tables_integer(tables), .is_leaf = true};
    scope.end_ns = tables_integer(tables);
    scope.pid = nsys_take_pid(tables, &scope.thread);
    const char *name = tables_string(tables);
    scope.base = nsys_take_stack(tables, &((struct chains *)tables->context)->stacks);
    scope.frame = foreign_stack(&tables->foreign, 0, &(struct frame){.function = name});
    foreign_add_scope(&tables->foreign, scope, name);
}

/* The other rows are taken where a thread leaves its CPU. */
static void add_sample(struct tables *tables)
{
    struct foreign_scope scope = {.start_ns = tables_integer(tables), .is_leaf = true};
    scope.end_ns = (int64_t)((uint64_t)scope.start_ns + SAMPLE_NS);
    scope.pid = nsys_take_pid(tables, &scope.thread);
    scope.base = nsys_take_stack(tables, &((struct chains *)tables->context)->stacks);
    if (tables_integer(tables) && scope.base)
        foreign_add_scope(&tables->foreign, scope, NULL);
}

void nsys_stacks_read(struct tables *tables, struct map *of_calls)
{
    struct chains chains = {0};
    tables->context = &chains;
    read_chains(tables, &chains, "OSRT_CALLCHAINS");
    tables_each(tables, "OSRT_API", "start end globalTid nameId callchainId", add_system_call);
    read_chains(tables, &chains, "SAMPLING_CALLCHAINS");
    tables_each(tables, "COMPOSITE_EVENTS", "start globalTid id cpuCycles", add_sample);
    read_chains(tables, &chains, "CUDA_CALLCHAINS");
    *of_calls = chains.stacks;
    tables->context = NULL;
}
