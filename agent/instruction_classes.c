/* The numbers are those that nvdisasm shows for small kernels and for cuBLAS, from sm_75 to sm_121.
 *
 * sinf and its kin compare their argument with 105615. Above that, which hardly ever happens, they
 * reduce it through an array on the stack, a conversion of a long to a double, one product and a
 * conversion to a float. sin does the like above 2^31. cbrt, erf and other functions of doubles
 * take a first guess in single precision, so they narrow first and widen after. */
#include "agent/instruction_classes.h"

enum role {
    ROLE_NONE,
    ROLE_TENSOR,
    ROLE_DOUBLE_TENSOR,
    ROLE_FIRST_TENSOR, /* of sm_75; later ones use its number for VIADD */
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
    ROLE_ATOMIC,
    ROLE_BARRIER,
};

enum {
    OPCODE_MASK = 0x1ff,
    FIRST_TENSOR_ARCHITECTURE = 75,
    FIRST_SOURCE_SHIFT = 24,
    ZERO_REGISTER = 0xff,
    IMMEDIATE_SHIFT = 32,
    FLOAT_SINE_LIMIT = 0x47ce4780,
    DOUBLE_SINE_LIMIT = 0x41e00000,
    SINE_STACK_BYTES = 40, /* of sin; sinf takes 32 */
    FLOATS_IN_A_GUESS = 2,

    /* A conversion's widths, in the second word. */
    WIDTHS_MASK = 0x301800,
    FROM_32_TO_64 = 0x201800,
    FROM_64_TO_32 = 0x301000,
    FROM_64_TO_64 = 0x301800,
};

static const uint8_t roles[OPCODE_MASK + 1] = {
    [0x00b] = ROLE_FLOAT_COMPARISON,   /* FSETP */
    [0x020] = ROLE_FLOAT,              /* FMUL */
    [0x021] = ROLE_FLOAT,              /* FADD */
    [0x023] = ROLE_FLOAT_MULTIPLY_ADD, /* FFMA */
    [0x028] = ROLE_DOUBLE_PRODUCT,     /* DMUL */
    [0x029] = ROLE_DOUBLE,             /* DADD */
    [0x02a] = ROLE_DOUBLE_COMPARISON,  /* DSETP */
    [0x02b] = ROLE_DOUBLE,             /* DFMA */
    [0x036] = ROLE_FIRST_TENSOR,       /* HMMA.884 */
    [0x037] = ROLE_TENSOR,             /* IMMA */
    [0x03c] = ROLE_TENSOR,             /* HMMA */
    [0x03d] = ROLE_TENSOR,             /* BMMA */
    [0x03f] = ROLE_DOUBLE_TENSOR,      /* DMMA */
    [0x049] = ROLE_FLOAT,              /* FFMA2 */
    [0x04a] = ROLE_FLOAT,              /* FMUL2 */
    [0x04b] = ROLE_FLOAT,              /* FADD2 */
    [0x07a] = ROLE_TENSOR,             /* QMMA */
    [0x07f] = ROLE_TENSOR,             /* OMMA */
    [0x110] = ROLE_CONVERSION,         /* F2F with a double */
    [0x112] = ROLE_FROM_INTEGER,       /* I2F with 64 bits */
    [0x11d] = ROLE_BARRIER,            /* BAR */
    [0x183] = ROLE_LOCAL_LOAD,         /* LDL */
    [0x187] = ROLE_LOCAL_STORE,        /* STL */
    [0x18a] = ROLE_ATOMIC,             /* ATOM */
    [0x18b] = ROLE_ATOMIC,             /* ATOM.CAS */
    [0x18e] = ROLE_ATOMIC,             /* RED */
    [0x1a2] = ROLE_ATOMIC,             /* ATOM on floats */
    [0x1a3] = ROLE_ATOMIC,             /* ATOMG on floats */
    [0x1a6] = ROLE_ATOMIC,             /* REDG on floats */
    [0x1a8] = ROLE_ATOMIC,             /* ATOMG */
    [0x1a9] = ROLE_ATOMIC,             /* ATOMG.CAS */
    [0x1ea] = ROLE_TENSOR,             /* tcgen05's UTCHMMA, UTCIMMA, UTCQMMA and UTCOMMA */
    [0x1f0] = ROLE_TENSOR,             /* HGMMA */
    [0x1f1] = ROLE_TENSOR,             /* IGMMA */
    [0x1f2] = ROLE_TENSOR,             /* BGMMA */
    [0x1f3] = ROLE_TENSOR,             /* QGMMA */
};

static void add_conversion(struct class_tally *tally, uint64_t widths)
{
    if (widths == FROM_32_TO_64) {
        tally->has_widened = true;
        tally->has_narrowed_back = false;
    } else if (widths == FROM_64_TO_32 && tally->angle_narrowings) {
        tally->angle_narrowings--;
    } else if (widths == FROM_64_TO_32) {
        tally->narrowings++;
        tally->has_narrowed_back = tally->has_widened;
    }
}

static void add(struct class_tally *tally, enum role role, struct instruction instruction)
{
    uint64_t immediate = instruction.low >> IMMEDIATE_SHIFT;
    uint64_t widths = instruction.high & WIDTHS_MASK;
    switch (role) {
    case ROLE_NONE:
        break;
    case ROLE_FIRST_TENSOR:
        if (tally->architecture == FIRST_TENSOR_ARCHITECTURE)
            tally->flags |= FUNCTION_USES_TENSOR_CORES;
        break;
    case ROLE_DOUBLE_TENSOR:
        tally->doubles++;
        tally->flags |= FUNCTION_USES_TENSOR_CORES;
        break;
    case ROLE_TENSOR:
        tally->flags |= FUNCTION_USES_TENSOR_CORES;
        break;
    case ROLE_FLOAT:
        tally->floats++;
        break;
    case ROLE_FLOAT_MULTIPLY_ADD: /* A division of doubles tests its result by a product with 0. */
        tally->floats += (uint8_t)(instruction.low >> FIRST_SOURCE_SHIFT) != ZERO_REGISTER;
        break;
    case ROLE_FLOAT_COMPARISON:
        tally->has_float_sine |= immediate == FLOAT_SINE_LIMIT;
        break;
    case ROLE_DOUBLE_COMPARISON:
        tally->flags |= immediate == DOUBLE_SINE_LIMIT ? CLASS_REDUCES_ANGLES : 0;
        tally->doubles++;
        break;
    case ROLE_DOUBLE_PRODUCT:
        if (tally->angle_products)
            tally->angle_products--;
        else
            tally->doubles++;
        break;
    case ROLE_DOUBLE:
        tally->doubles++;
        break;
    case ROLE_CONVERSION:
        add_conversion(tally, widths);
        break;
    case ROLE_FROM_INTEGER:
        tally->angle_products += tally->has_float_sine && widths == FROM_64_TO_64;
        tally->angle_narrowings += tally->has_float_sine && widths == FROM_64_TO_64;
        break;
    case ROLE_LOCAL_LOAD:
        tally->loads_local = true;
        break;
    case ROLE_LOCAL_STORE:
        tally->stores_local = true;
        break;
    case ROLE_ATOMIC:
        tally->flags |= FUNCTION_USES_ATOMICS;
        break;
    case ROLE_BARRIER:
        tally->flags |= FUNCTION_USES_BARRIERS;
        break;
    }
}

void classes_add(struct class_tally *tally, const struct instruction *some, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        enum role role = roles[some[i].low & OPCODE_MASK];
        if (role != ROLE_NONE)
            add(tally, role, some[i]);
    }
}

/* printf only stores to the stack. */
uint32_t classes_flags(const struct class_tally *tally)
{
    bool widens = tally->doubles && tally->has_narrowed_back;
    uint32_t guessing = tally->doubles && !widens ? FLOATS_IN_A_GUESS * tally->narrowings : 0;
    return tally->flags | (tally->floats > guessing ? FUNCTION_USES_FLOATS : 0) |
           (tally->doubles ? FUNCTION_USES_DOUBLES : 0) | (widens ? FUNCTION_WIDENS_FLOATS : 0) |
           (tally->loads_local && tally->stores_local ? FUNCTION_USES_LOCAL_MEMORY : 0) |
           (tally->has_float_sine ? CLASS_REDUCES_ANGLES : 0);
}

uint32_t classes_settle(uint32_t flags, uint32_t local_bytes)
{
    if (flags & CLASS_IS_INCOMPLETE || !(flags & FUNCTION_CODE_IS_KNOWN))
        flags &= ~(uint32_t)(FUNCTION_CODE_IS_KNOWN | CLASS_FLAGS);
    if (local_bytes <= (flags & CLASS_REDUCES_ANGLES ? SINE_STACK_BYTES : 0))
        flags &= ~(uint32_t)FUNCTION_USES_LOCAL_MEMORY;
    return flags & ~(uint32_t)(CLASS_REDUCES_ANGLES | CLASS_IS_INCOMPLETE);
}
