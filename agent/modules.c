#include "agent/modules.h"

#include "agent/callees.h"
#include "agent/instructions.h"
#include "agent/variables.h"
#include "schema/record.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    SLOT_BITS = 16,
    PROBES = 32,
    FLAG_MASK = 0xfff,
};

/* A symbol's hash, with its flags in the lowest bits. A slot is never freed, so a kernel that once
 * found none is never known. */
static _Atomic uint64_t slots[1 << SLOT_BITS];
static atomic_bool has_missed_some;

static uint64_t key_of(const char *symbol)
{
    uint64_t hash = 0;
    for (; *symbol; symbol++)
        hash = (hash ^ (uint8_t)*symbol ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return hash & ~(uint64_t)FLAG_MASK;
}

static _Atomic uint64_t *slot_of(uint64_t key, size_t probe)
{
    return &slots[key >> (64 - SLOT_BITS) ^ probe];
}

static void add_flags(const char *symbol, uint32_t flags)
{
    uint64_t key = key_of(symbol);
    for (size_t probe = 0; probe < PROBES; probe++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(slot_of(key, probe), &found, key | flags))
            return;
        if ((found & ~(uint64_t)FLAG_MASK) == key) {
            atomic_fetch_or(slot_of(key, probe), flags);
            return;
        }
    }
}

uint32_t modules_flags_of(const char *symbol)
{
    uint64_t key = key_of(symbol);
    uint32_t withheld = has_missed_some ? FUNCTION_WAS_EXAMINED : 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        uint64_t found = atomic_load(slot_of(key, probe));
        if ((found & ~(uint64_t)FLAG_MASK) == key)
            return (uint32_t)found & FLAG_MASK & ~withheld;
    }
    return 0;
}

void modules_note_missed(void)
{
    has_missed_some = true;
}

/* Where there are variables, the code can prove nothing, and is not read. */
static void note_kernels(const struct cubin *cubin, const uint8_t *callees)
{
    bool has_variables = variables_exist(cubin);
    for (size_t index = 0; index < cubin_symbol_count(cubin); index++) {
        Elf64_Sym symbol;
        const char *name = cubin_symbol(cubin, index, &symbol);
        if (name && cubin_is_kernel(&symbol))
            add_flags(name, FUNCTION_WAS_EXAMINED | callees[index] |
                                (has_variables ? FUNCTION_HAS_GLOBALS
                                               : instructions_survey(
                                                     cubin, cubin_section_of(cubin, &symbol))));
    }
}

void modules_note_loaded(const void *file, size_t size)
{
    struct cubin cubin;
    uint8_t *callees =
        cubin_open(&cubin, file, size) ? calloc(cubin_symbol_count(&cubin) + 1, 1) : NULL;
    if (callees) {
        callees_find(&cubin, callees);
        note_kernels(&cubin, callees);
    } else {
        modules_note_missed();
    }
    free(callees);
    cubin_free(&cubin);
}
