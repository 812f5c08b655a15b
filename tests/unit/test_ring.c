/* Records through the codec and the shared ring. */
#include "schema/codec.h"
#include "tests/unit/testing.h"
#include "transport/ring.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CAPACITY = 4096,
    PRODUCERS = 4,
    RECORDS_EACH = 20000,
};

static char scratch[RECORD_MAX_SIZE];

static struct ring *open_ring(struct ring_reader *reader)
{
    int descriptor;
    struct error error;
    struct ring *ring = ring_create(RING_AGENT, CAPACITY, &descriptor, &error);
    assert_non_null(ring);
    assert_true(ring_reader_open(reader, descriptor, &error));
    close(descriptor);
    return ring;
}

static struct record numbered(uint32_t thread, int64_t number)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz";
    return (struct record){.type = RECORD_RANGE,
                           .as.range = {.start_ns = number, .thread = thread},
                           .text = letters + number % 26};
}

TEST(a_full_ring_drops_and_counts)
{
    struct ring_reader reader;
    struct ring *ring = open_ring(&reader);
    int64_t kept = 0;
    for (int64_t number = 0; number < 500; number++) {
        struct record record = numbered(0, 0);
        kept += ring_publish(ring, &record);
    }
    assert_in_range(kept, 1, 499);
    assert_int_equal(atomic_load(&ring->dropped), 500 - kept);
    for (struct record record; ring_take(&reader, false, scratch, &record);)
        kept--;
    assert_int_equal(kept, 0);
    ring_reader_close(&reader);
}

static void *produce(void *ring)
{
    static _Atomic uint32_t producers;
    uint32_t thread = atomic_fetch_add(&producers, 1);
    for (int64_t number = 0; number < RECORDS_EACH; number++) {
        struct record record = numbered(thread, number);
        while (!ring_publish(ring, &record))
            sched_yield();
    }
    return NULL;
}

TEST(each_producer_s_records_arrive_whole_and_in_order)
{
    struct ring_reader reader;
    struct ring *ring = open_ring(&reader);
    pthread_t threads[PRODUCERS];
    for (int i = 0; i < PRODUCERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, produce, ring), 0);
    int64_t next[PRODUCERS] = {0};
    for (int taken = 0; taken < PRODUCERS * RECORDS_EACH; taken++) {
        struct record record;
        while (!ring_take(&reader, false, scratch, &record))
            sched_yield();
        assert_int_equal(record.as.range.start_ns, next[record.as.range.thread]++);
        assert_string_equal(record.text, numbered(0, record.as.range.start_ns).text);
    }
    for (int i = 0; i < PRODUCERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(reader.torn, 0);
    ring_reader_close(&reader);
}

TEST(a_record_that_its_producer_died_in_is_no_damage)
{
    struct ring_reader reader;
    struct ring *ring = open_ring(&reader);
    for (int64_t number = 0; number < 2; number++) {
        struct record record = numbered(0, number);
        assert_true(ring_publish(ring, &record));
    }
    const uint16_t writing = UINT16_MAX;
    memcpy((char *)ring->words + offsetof(struct record_header, type), &writing, sizeof writing);
    struct record record;
    assert_false(ring_take(&reader, false, scratch, &record));
    assert_true(ring_take(&reader, true, scratch, &record));
    assert_int_equal(record.as.range.start_ns, 1);
    assert_int_equal(reader.torn, 0);
    ring_reader_close(&reader);
}

TEST(a_ring_that_the_program_overwrote_ends_with_a_count)
{
    for (uint64_t seed = 1; seed <= 200; seed++) {
        struct ring_reader reader;
        struct ring *ring = open_ring(&reader);
        int published = 0;
        for (struct record record = numbered(0, 0); ring_publish(ring, &record);)
            published++;
        uint64_t draw = seed;
        for (int i = 0; i < 40; i++)
            ((uint8_t *)ring->words)[random_below(&draw, CAPACITY)] ^= 0xff;
        int taken = 0;
        for (struct record record; ring_take(&reader, true, scratch, &record);)
            assert_true(++taken <= CAPACITY / RECORD_ALIGNMENT);
        assert_true(taken >= published || reader.torn);
        ring_reader_close(&reader);
        munmap(ring, sizeof *ring + CAPACITY);
    }
}

TEST(a_shorter_body_from_an_older_agent_is_zero_extended)
{
    const struct record_call call = {.start_ns = 5, .end_ns = 8, .thread = 77};
    struct record_header header = {
        .size = sizeof header + 16, .type = RECORD_CALL, .body_size = 16};
    struct record record;
    memset(&record, 0xff, sizeof record);
    assert_true(record_header_is_valid(header) && record_decode(header, &call, &record));
    assert_int_equal(record.as.call.end_ns, 8);
    assert_int_equal(record.as.call.thread, 0);
}

TEST(a_longer_body_from_a_newer_agent_keeps_its_text)
{
    char payload[408] = {3};
    memcpy(payload + 400, "newer", sizeof "newer");
    struct record_header header = {
        .size = sizeof header + sizeof payload, .type = RECORD_KERNEL_NAME, .body_size = 400};
    struct record record = {0};
    assert_true(record_header_is_valid(header) && record_decode(header, payload, &record));
    assert_int_equal(record.as.name.name, 3);
    assert_string_equal(record.text, "newer");

    memset(payload + 400, 'x', 8);
    assert_false(record_decode(header, payload, &record));
}
