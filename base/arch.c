#include "base/arch.h"

#include "base/array.h"

/* clang-format off */
static const struct arch architectures[] = {
    /* sm   threads blocks  registers    shared     per block  reserved */
    {5, 0,  2048,   32,   65536, 65536,  64 * KIB,  48 * KIB,  0},
    {5, 2,  2048,   32,   65536, 65536,  96 * KIB,  48 * KIB,  0},
    {5, 3,  2048,   32,   65536, 32768,  64 * KIB,  48 * KIB,  0},
    {6, 0,  2048,   32,   65536, 65536,  64 * KIB,  48 * KIB,  0},
    {6, 1,  2048,   32,   65536, 65536,  96 * KIB,  48 * KIB,  0},
    {6, 2,  2048,   32,   65536, 32768,  64 * KIB,  48 * KIB,  0},
    {7, 0,  2048,   32,   65536, 65536,  96 * KIB,  96 * KIB,  0},
    {7, 2,  2048,   32,   65536, 65536,  96 * KIB,  96 * KIB,  0},
    {7, 5,  1024,   16,   65536, 65536,  64 * KIB,  64 * KIB,  0},
    {8, 0,  2048,   32,   65536, 65536,  164 * KIB, 163 * KIB, KIB},
    {8, 6,  1536,   16,   65536, 65536,  100 * KIB, 99 * KIB,  KIB},
    {8, 7,  1536,   16,   65536, 65536,  164 * KIB, 163 * KIB, KIB},
    {8, 8,  1536,   16,   65536, 65536,  100 * KIB, 99 * KIB,  KIB},
    {8, 9,  1536,   24,   65536, 65536,  100 * KIB, 99 * KIB,  KIB},
    {9, 0,  2048,   32,   65536, 65536,  228 * KIB, 227 * KIB, KIB},
    {10, 0, 2048,   32,   65536, 65536,  228 * KIB, 227 * KIB, KIB},
    {10, 1, 1536,   24,   65536, 65536,  228 * KIB, 227 * KIB, KIB},
    {10, 3, 2048,   32,   65536, 65536,  228 * KIB, 227 * KIB, KIB},
    {11, 0, 1536,   24,   65536, 65536,  228 * KIB, 227 * KIB, KIB},
    {12, 0, 1536,   24,   65536, 65536,  100 * KIB, 99 * KIB,  KIB},
    {12, 1, 1536,   24,   65536, 65536,  100 * KIB, 99 * KIB,  KIB},
};
/* clang-format on */

const struct arch *arch_find(int major, int minor)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (architectures[i].major == major && architectures[i].minor == minor)
            return &architectures[i];
    return NULL;
}

const struct arch *arch_all(size_t *count)
{
    *count = COUNT_OF(architectures);
    return architectures;
}
