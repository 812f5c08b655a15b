/* A GPU's instructions. From sm_75 to sm_121 each takes 16 bytes, and its lowest nine bits name it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    OPCODE_MASK = 0x1ff,
    WIDTH_SHIFT = 9, /* of an access to memory, in the second word */
    WIDTH_MASK = 7,
    FIRST_TENSOR_ARCHITECTURE = 75,
    SYMBOL_IS_KERNEL = 0x10, /* in a cubin's st_other */
};

struct instruction {
    uint64_t low, high;
};

enum role {
    ROLE_NONE,
    ROLE_TENSOR,
    ROLE_DOUBLE_TENSOR,
    ROLE_FIRST_TENSOR, /* of sm_75; later ones use its number for VIADD */
    ROLE_HALF,
    ROLE_FLOAT,
    ROLE_FLOAT_MULTIPLY_ADD,
    ROLE_FLOAT_COMPARISON,
    ROLE_DOUBLE,
    ROLE_DOUBLE_PRODUCT,
    ROLE_DOUBLE_COMPARISON,
    ROLE_CONVERSION,
    ROLE_FROM_INTEGER,
    ROLE_LOCAL_LOAD,
    ROLE_LOCAL_STORE,
    ROLE_GLOBAL_LOAD, /* or through a generic address, as with a store */
    ROLE_GLOBAL_STORE,
    ROLE_TEXTURE,
    ROLE_COPY_TO_SHARED,
    ROLE_COPY_WAIT,
    ROLE_SHARED,
    ROLE_SHARED_MATRIX,
    ROLE_SHARED_ATOMIC,
    ROLE_ATOMIC,
    ROLE_BARRIER,
    ROLE_BRANCH,
    ROLE_LEAVE,
};

extern const uint8_t opcode_roles[OPCODE_MASK + 1];

static inline enum role instruction_role(struct instruction instruction)
{
    return opcode_roles[instruction.low & OPCODE_MASK];
}

/* 90 for sm_90, from a cubin's ELF header. CUDA 13's ABI moved it to the flags' second byte. */
static inline int architecture_of_cubin(uint32_t flags, int abi_version)
{
    return (uint8_t)(flags >> (abi_version >= 8 ? 8 : 0));
}

static inline bool architecture_has_known_opcodes(int architecture)
{
    return architecture >= 75 && architecture <= 121;
}
