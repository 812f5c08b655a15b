/* The tree of live buffers gives what a plain table of addresses does. */
#include "schema/live_buffers.h"
#include "tests/unit/testing.h"

#include <string.h>

enum {
    ADDRESSES = 512,
    ROUNDS = 20000,
};

TEST(any_order_of_allocations_and_frees)
{
    struct live_buffers buffers = {0};
    uint32_t owners[ADDRESSES] = {0};
    unsigned seed = 1;
    for (uint32_t id = 1; id <= ROUNDS; id++) {
        uint64_t address = (uint64_t)rand_r(&seed) % (ADDRESSES - 8);
        uint64_t end = address + 1 + (uint64_t)rand_r(&seed) % 8;
        struct live_buffer *found = live_buffers_find(&buffers, address, address);
        assert_int_equal(found ? found->id : 0, owners[address]);
        while ((found = live_buffers_find(&buffers, address, end - 1))) {
            memset(&owners[found->address], 0, (found->end - found->address) * sizeof *owners);
            live_buffers_remove(&buffers, found);
        }
        for (uint64_t at = address; at < end; at++) {
            assert_int_equal(owners[at], 0);
            owners[at] = id;
        }
        live_buffers_add(&buffers, (struct live_buffer){.address = address, .end = end, .id = id});
    }
    array_each (listed, &buffers.all)
        assert_int_equal((*listed)->id, owners[(*listed)->address]);
    live_buffers_free(&buffers);
}

TEST(the_ends_of_the_address_space)
{
    struct live_buffers buffers = {0};
    live_buffers_add(&buffers, (struct live_buffer){.address = 0, .end = 1});
    live_buffers_add(&buffers, (struct live_buffer){.address = UINT64_MAX - 1, .end = UINT64_MAX});
    assert_non_null(live_buffers_find(&buffers, 0, 0));
    assert_non_null(live_buffers_find(&buffers, 1, UINT64_MAX));
    assert_null(live_buffers_find(&buffers, UINT64_MAX, UINT64_MAX));
    live_buffers_free(&buffers);
}
