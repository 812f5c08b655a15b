/* cmocka with the headers that it needs first, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#undef fail /* cmocka has one of its own */
#include <cmocka.h>

/* Returns a number from 0 up to but not including `bound`. */
static inline uint32_t random_below(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*seed >> 32) * bound >> 32);
}

#define assert_near(value, expected, margin) \
    assert_float_equal((float)((value) - (expected)), 0, (float)(margin))

void test_register(struct CMUnitTest test);

/* Defines a test, which the program's main then runs. */
#define TEST(name)                                                 \
    static void name(void **state);                                \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        test_register((struct CMUnitTest)cmocka_unit_test(name));  \
    }                                                              \
    static void name(__attribute__((unused)) void **state)
