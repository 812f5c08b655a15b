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
    uint64_t random = 1;
    for (size_t count = 0; count < COUNT_OF(items); count += 1 + count / 3) {
        for (int64_t disorder = 1; disorder < 100000; disorder *= 7) {
            for (size_t i = 0; i < count; i++) {
                random = random * 6364136223846793005U + 1;
                items[i] = (struct item){(int64_t)i - (int64_t)(random >> 40) % disorder,
                                         (int64_t)(random >> 20)};
            }
            memcpy(expected, items, sizeof items);
            qsort(expected, count, sizeof *items, compare_items);
            sort_by_first_field(items, count, sizeof *items, compare_items);
            assert_memory_equal(items, expected, sizeof items);
        }
    }
}
