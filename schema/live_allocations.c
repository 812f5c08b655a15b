#include "schema/live_allocations.h"

void live_allocations_add(live_allocations *live, struct live_allocation added)
{
    size_t at = live->count;
    array_push(live, added);
    for (; at && live->items[(at - 1) / 2].end_ns > added.end_ns; at = (at - 1) / 2)
        live->items[at] = live->items[(at - 1) / 2];
    live->items[at] = added;
}

bool live_allocations_take(live_allocations *live, int64_t at_ns, struct live_allocation *taken)
{
    struct live_allocation *items = live->items;
    if (!live->count || items[0].end_ns > at_ns)
        return false;
    *taken = items[0];
    struct live_allocation last = items[--live->count];
    size_t at = 0;
    for (size_t child = 1; child < live->count; child = 2 * at + 1) {
        child += child + 1 < live->count && items[child + 1].end_ns < items[child].end_ns;
        if (last.end_ns <= items[child].end_ns)
            break;
        items[at] = items[child];
        at = child;
    }
    items[at] = last;
    return true;
}
