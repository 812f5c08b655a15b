#include "agent/captures.h"
#include "base/clock.h"
#include "tests/unit/testing.h"

#include <pthread.h>

static void *end_capture(void *unused)
{
    captures_note_end();
    return unused;
}

static void end_in_another_thread(void)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, end_capture, NULL), 0);
    pthread_join(thread, NULL);
}

static void outlast_suspicion(void)
{
    clock_sleep(150 * MILLISECOND_NS);
}

TEST(any_thread_may_end_a_capture_that_was_seen_to_begin)
{
    captures_reset(false);
    captures_note_node();
    assert_false(captures_may_be_open());
    captures_note_begin();
    assert_true(captures_are_open());
    end_in_another_thread();
    assert_false(captures_may_be_open());
}

TEST(the_end_of_a_missed_capture_leaves_another_open)
{
    captures_reset(true);
    assert_true(captures_may_be_open());
    captures_note_begin();
    end_in_another_thread();
    assert_true(captures_are_open());
    captures_note_end();
    assert_false(captures_are_open());
}

TEST(a_late_recording_stops_suspecting_once_no_strange_nodes_come)
{
    captures_reset(true);
    captures_note_node();
    outlast_suspicion();
    captures_note_begin();
    captures_note_node();
    captures_note_end();
    assert_false(captures_may_be_open());
}

TEST(the_nodes_of_a_thread_whose_capture_has_ended_are_not_strange)
{
    captures_reset(true);
    captures_note_node();
    assert_true(captures_may_be_open());
    captures_note_end();
    outlast_suspicion();
    captures_note_node();
    assert_false(captures_may_be_open());
}
