#include "agent/modules.h"

#include "agent/callees.h"
#include "agent/instruction_classes.h"
#include "agent/instructions.h"
#include "agent/variables.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    SLOT_BITS = 16,
    PROBES = 32,
    FLAG_MASK = CLASS_FLAG_MASK,
};

#define NO_SLOT SIZE_MAX

/* A symbol's hash, with its flags in the lowest bits. A slot is never freed, so a kernel that once
 * found none is never known. */
static _Atomic uint64_t slots[1 << SLOT_BITS];
static _Atomic uint32_t code_sizes[1 << SLOT_BITS]; /* by slot: the least of that name */
static atomic_bool has_missed_some;

static uint64_t key_of(const char *symbol)
{
    uint64_t hash = 0;
    for (; *symbol; symbol++)
        hash = (hash ^ (uint8_t)*symbol ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return hash & ~(uint64_t)FLAG_MASK;
}

static size_t slot_of(uint64_t key, size_t probe)
{
    return key >> (64 - SLOT_BITS) ^ probe;
}

/* Just-in-time compilers give many kernels one name. If their code differs, it is not known which
 * of them runs. Whether that one has local memory shows in its own size of stack. Returns its slot,
 * or NO_SLOT. */
static size_t add_flags(const char *symbol, uint32_t flags)
{
    uint64_t key = key_of(symbol);
    for (size_t probe = 0; probe < PROBES; probe++) {
        size_t slot = slot_of(key, probe);
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&slots[slot], &found, key | flags))
            return slot;
        if ((found & ~(uint64_t)FLAG_MASK) == key) {
            bool differs = (found ^ flags) & CLASS_FLAGS & ~(uint32_t)FUNCTION_USES_LOCAL_MEMORY;
            atomic_fetch_or(&slots[slot], flags | (differs ? CLASS_IS_INCOMPLETE : 0));
            return slot;
        }
    }
    return NO_SLOT;
}

static void add_code(size_t slot, const Elf64_Shdr *section)
{
    if (slot != NO_SLOT && section && section->sh_size <= UINT32_MAX &&
        (!code_sizes[slot] || section->sh_size < code_sizes[slot]))
        code_sizes[slot] = (uint32_t)section->sh_size;
}

static size_t find_slot(const char *symbol)
{
    uint64_t key = key_of(symbol);
    for (size_t probe = 0; probe < PROBES; probe++)
        if ((slots[slot_of(key, probe)] & ~(uint64_t)FLAG_MASK) == key)
            return slot_of(key, probe);
    return NO_SLOT;
}

uint32_t modules_flags_of(const char *symbol, uint32_t local_bytes)
{
    uint32_t withheld = has_missed_some ? FUNCTION_WAS_EXAMINED | FUNCTION_CODE_IS_KNOWN : 0;
    size_t slot = find_slot(symbol);
    return slot == NO_SLOT
               ? 0
               : classes_settle((uint32_t)slots[slot] & FLAG_MASK & ~withheld, local_bytes);
}

uint32_t modules_code_bytes_of(const char *symbol)
{
    size_t slot = find_slot(symbol);
    return slot == NO_SLOT ? 0 : code_sizes[slot];
}

void modules_note_missed(void)
{
    has_missed_some = true;
}

/* A function that was compiled with its kernel lies in that kernel's section, and is read with it.
 * One that was compiled apart has a section of its own. */
static void survey_functions(const struct cubin *cubin, uint32_t *flags)
{
    for (size_t index = 0; index < cubin_symbol_count(cubin); index++) {
        Elf64_Sym symbol;
        const char *name = cubin_symbol(cubin, index, &symbol);
        if (name && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
            (cubin_is_kernel(&symbol) || (!symbol.st_value && callees_is_ordinary(name, &symbol))))
            flags[index] = instructions_survey(cubin, cubin_section_of(cubin, &symbol));
    }
}

static void note_kernels(const struct cubin *cubin, const uint32_t *flags)
{
    uint32_t of_module =
        FUNCTION_WAS_EXAMINED | (variables_exist(cubin) ? FUNCTION_HAS_GLOBALS : 0);
    for (size_t index = 0; index < cubin_symbol_count(cubin); index++) {
        Elf64_Sym symbol;
        const char *name = cubin_symbol(cubin, index, &symbol);
        if (!name || !cubin_is_kernel(&symbol))
            continue;
        size_t slot = add_flags(name, of_module | flags[index]);
        add_code(slot, cubin_section_of(cubin, &symbol));
    }
}

void modules_note_loaded(const void *file, size_t size)
{
    struct cubin cubin;
    uint32_t *flags = cubin_open(&cubin, file, size)
                          ? calloc(cubin_symbol_count(&cubin) + 1, sizeof *flags)
                          : NULL;
    if (flags) {
        survey_functions(&cubin, flags);
        callees_find(&cubin, flags);
        note_kernels(&cubin, flags);
    } else {
        modules_note_missed();
    }
    free(flags);
    cubin_free(&cubin);
}
