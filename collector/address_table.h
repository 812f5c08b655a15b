/* Finds the function that holds an address. libdw searches from the start each time, which takes
 * milliseconds in a large library or compilation unit. */
#pragma once

#include "base/array.h"

#include <stdint.h>

struct address_range {
    uint64_t start, end;
    uint64_t value;
    uint32_t rank; /* of those that start at one address, the highest wins */
};

typedef ARRAY(struct address_range) address_table;

/* Once all its ranges are in. */
void address_table_sort(address_table *table);

/* The last range that starts at or before the address, if it holds it; or else NULL. */
const struct address_range *address_table_find(const address_table *table, uint64_t address);
