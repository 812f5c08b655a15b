#include "viewer-cli/model/median.h"

#include "base/array.h"
#include "base/number.h"

void median_add(struct median *median, int64_t value)
{
    /* Scrambled, so that the sample does not fall in step with a loop. */
    uint64_t scrambled = ++median->seen * UINT64_C(0x9e3779b97f4a7c15);
    if (median->halvings && scrambled >> (64 - median->halvings))
        return;
    if (median->count == COUNT_OF(median->kept)) {
        median->count /= 2;
        for (size_t i = 0; i < median->count; i++)
            median->kept[i] = median->kept[2 * i + (i / 2 & 1)];
        median->halvings++;
    }
    median->kept[median->count++] = value;
}

int64_t median_of(struct median *median, int64_t otherwise)
{
    if (!median->count)
        return otherwise;
    qsort(median->kept, median->count, sizeof *median->kept, compare_int64s);
    return median->kept[(median->count - 1) / 2];
}
