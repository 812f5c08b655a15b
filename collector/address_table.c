#include "collector/address_table.h"

static int compare_ranges(const void *left, const void *right)
{
    const struct address_range *a = left;
    const struct address_range *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->value < b->value) - (a->value > b->value);
}

void address_table_sort(address_table *table)
{
    array_sort(table, compare_ranges);
}

const struct address_range *address_table_find(const address_table *table, uint64_t address)
{
    size_t past = FIRST_NOT(at, table->count, table->items[at].start <= address);
    return past && address < table->items[past - 1].end ? &table->items[past - 1] : NULL;
}
