#include "agent/names.h"

#include "agent/publish.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOT_BITS = 12,
    PROBES = 4,
    GRAPH_NAMES = 1021, /* a prime, since the ids of graphs come at even distances */
};

/* CUPTI hands out one pointer for all records of a kernel, but may reuse it once the module is
 * unloaded. So the pointer finds the slot, and the text confirms it. */
struct slot {
    const char *pointer;
    char *text;
    uint32_t number;
};

static struct slot slots[1 << SLOT_BITS];
static uint32_t last_number;

static struct slot *slot_of(const char *symbol)
{
    size_t home = (size_t)((uintptr_t)symbol * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS));
    for (size_t probe = 0; probe < PROBES; probe++) {
        struct slot *slot = &slots[home ^ probe];
        if (!slot->pointer || slot->pointer == symbol)
            return slot;
    }
    return &slots[home];
}

uint32_t names_number(const char *symbol)
{
    if (!symbol)
        return 0;
    struct slot *slot = slot_of(symbol);
    if (slot->pointer == symbol && slot->text && strcmp(slot->text, symbol) == 0)
        return slot->number;
    if (!publish(&(struct record){
            .type = RECORD_KERNEL_NAME, .as.name = {.name = last_number + 1}, .text = symbol}))
        return 0;
    free(slot->text);
    *slot = (struct slot){.pointer = symbol, .text = strdup(symbol), .number = ++last_number};
    return slot->number;
}

uint32_t names_number_graph(uint32_t graph)
{
    static char names[GRAPH_NAMES][sizeof "graph_4294967295"];
    char *name = names[graph % GRAPH_NAMES];
    snprintf(name, sizeof *names, "graph_%u", graph);
    return names_number(name);
}

void names_forget(void)
{
    for (size_t i = 0; i < sizeof slots / sizeof *slots; i++) {
        free(slots[i].text);
        slots[i] = (struct slot){0};
    }
}
