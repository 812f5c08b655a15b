/* sinf and its kin compare their argument with 105615. Above that, which hardly ever happens, they
 * reduce it through an array on the stack, a conversion of a long to a double, one product and a
 * conversion to a float. sin does the like above 2^31. cbrt, erf and other functions of doubles
 * take a first guess in single precision, so they narrow first and widen after. */
#include "agent/instruction_classes.h"

enum {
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
    default:
        break;
    }
}

void classes_add(struct class_tally *tally, const struct instruction *some, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        enum role role = instruction_role(some[i]);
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
