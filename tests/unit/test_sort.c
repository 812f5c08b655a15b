#include "base/array.h"
#include "base/number.h"
#include "base/sort.h"
#include "tests/unit/testing.h"

#include <string.h>

struct item {
    int64_t key, second;
};

static int compare_items(const void *left, const void *right)
{
    const struct item *a = left;
    const struct item *b = right;
    return a->key != b->key ? compare64(a->key, b->key) : compare64(a->second, b->second);
}

TEST(any_disorder_sorts_as_qsort_does)
{
    static struct item items[3000];
    static struct item expected[COUNT_OF(items)];
    uint64_t seed = 1;
    for (size_t count = 0; count < COUNT_OF(items); count += 1 + count / 3) {
        for (uint32_t disorder = 1; disorder < 100000; disorder *= 7) {
            for (size_t i = 0; i < count; i++) {
                items[i].key = (int64_t)i - random_below(&seed, disorder);
                items[i].second = random_below(&seed, UINT32_MAX);
            }
            memcpy(expected, items, sizeof items);
            qsort(expected, count, sizeof *items, compare_items);
            sort_by_first_field(items, count, sizeof *items, compare_items);
            assert_memory_equal(items, expected, sizeof items);
        }
    }
}
