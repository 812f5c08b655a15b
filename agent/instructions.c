/* The numbers here are those that nvdisasm shows for cuBLAS and for small kernels. */
#include "agent/instructions.h"

#include "agent/instruction_classes.h"

#include <stdlib.h>

enum {
    INSTRUCTIONS_AT_ONCE = 2048,

    CALL_ABSOLUTE = 0x143, /* to code in another section, such as printf's */
    FIRST_MEMORY_OPCODE = 0x160,
    LOAD_GENERIC = 0x180,
    LOAD_GLOBAL = 0x181,
    ATOMIC_GENERIC = 0x18a,
    ATOMIC_GLOBAL = 0x1a8,
    COMPARE_AND_SWAP = 0x1a9,
    COPY_TO_SHARED = 0x1ae,

    NARROW_ATOMICS = 0xb, /* a bit for each code of a 32-bit type */
};

/* Those from FIRST_MEMORY_OPCODE on that bring no integer from global memory. Textures, surfaces
 * and bulk copies are not among them. */
static const bool is_harmless[OPCODE_MASK + 1] = {
    [0x182] = true, /* LDC */
    [0x183] = true, /* LDL */
    [0x184] = true, /* LDS */
    [0x185] = true, /* ST */
    [0x186] = true, /* STG */
    [0x187] = true, /* STL */
    [0x188] = true, /* STS */
    [0x189] = true, /* SHFL */
    [0x18c] = true, /* ATOMS */
    [0x18e] = true, /* RED */
    [0x18f] = true, /* CCTL */
    [0x192] = true, /* MEMBAR */
    [0x1a1] = true, /* MATCH */
    [0x1a3] = true, /* ATOMG on floats */
    [0x1a6] = true, /* REDG on floats */
    [0x1a7] = true, /* SYNCS */
    [0x1ab] = true, /* ERRBAR */
    [0x1ac] = true, /* LDCU */
    [0x1af] = true, /* LDGDEPBAR */
    [0x1b2] = true, /* SYNCS */
    [0x1c2] = true, /* R2UR */
    [0x1c3] = true, /* S2UR */
    [0x1c4] = true, /* REDUX */
    [0x1c6] = true, /* FENCE */
    [0x1c7] = true, /* UCGABAR */
};

static uint32_t flags_of(struct instruction instruction)
{
    static const uint32_t loads[WIDTH_MASK + 1] = {
        FUNCTION_LOADS_1,  FUNCTION_LOADS_1, 0, 0, 0, FUNCTION_LOADS_8,
        FUNCTION_LOADS_16, FUNCTION_LOADS_16};
    unsigned opcode = instruction.low & OPCODE_MASK;
    unsigned width = instruction.high >> WIDTH_SHIFT & WIDTH_MASK;
    switch (opcode) {
    case LOAD_GENERIC:
    case LOAD_GLOBAL:
        return loads[width];
    case ATOMIC_GENERIC:
    case ATOMIC_GLOBAL:
    case COMPARE_AND_SWAP:
        return NARROW_ATOMICS >> width & 1 ? 0 : FUNCTION_LOADS_8;
    case COPY_TO_SHARED:
        return FUNCTION_LOADS_16;
    case CALL_ABSOLUTE:
        return FUNCTION_HAS_OTHER_CODE;
    default:
        return opcode < FIRST_MEMORY_OPCODE || is_harmless[opcode] ? 0 : FUNCTION_HAS_OTHER_CODE;
    }
}

uint32_t instructions_survey(const struct cubin *cubin, const Elf64_Shdr *code)
{
    const uint32_t unread = FUNCTION_HAS_OTHER_CODE | CLASS_IS_INCOMPLETE;
    if (!code || !architecture_has_known_opcodes(cubin->architecture))
        return unread;
    struct instruction *some = malloc(INSTRUCTIONS_AT_ONCE * sizeof *some);
    struct class_tally tally = {.architecture = cubin->architecture};
    uint32_t flags = 0;
    bool ok = some;
    size_t total = code->sh_size / sizeof *some;
    for (size_t at = 0; ok && at < total; at += INSTRUCTIONS_AT_ONCE) {
        size_t count = total - at < INSTRUCTIONS_AT_ONCE ? total - at : INSTRUCTIONS_AT_ONCE;
        ok = cubin_read(cubin, code->sh_offset + at * sizeof *some, some, count * sizeof *some);
        for (size_t i = 0; ok && i < count && !(flags & FUNCTION_HAS_OTHER_CODE); i++)
            flags |= flags_of(some[i]);
        classes_add(&tally, some, ok ? count : 0);
    }
    free(some);
    return ok ? flags | FUNCTION_CODE_IS_KNOWN | classes_flags(&tally) : unread;
}
