#include "agent/recording.h"

#include "agent/activity.h"
#include "agent/allocations.h"
#include "agent/calls.h"
#include "agent/captures.h"
#include "agent/describe.h"
#include "agent/handover.h"
#include "agent/labels.h"
#include "agent/launch_gate.h"
#include "agent/libraries.h"
#include "agent/loggers.h"
#include "agent/modules.h"
#include "agent/nccl.h"
#include "agent/nvtx_users.h"
#include "agent/pc_sampling.h"
#include "agent/peek.h"
#include "agent/publish.h"
#include "agent/python_ending.h"
#include "agent/reserves.h"
#include "agent/right_of_way.h"
#include "agent/sampler.h"
#include "agent/seen.h"
#include "agent/shapes.h"
#include "agent/stacks.h"
#include "agent/subscription.h"
#include "agent/window_calls.h"
#include "agent/windows.h"
#include "base/clock.h"
#include "transport/launch.h"

#define LATE_ADMISSION_WAIT_NS (10 * SECOND_NS)
#define EARLY_ADMISSION_WAIT_NS (2 * SECOND_NS) /* which the program waits too */

enum {
    SILENT_ROUNDS = 3
};

static struct recording {
    struct ring *ring;
    int64_t start_ns;
    bool uses_cupti, gates_launches, has_bursts, has_failed, misses_nvtx;

    /* A launch makes CUPTI ask for a buffer or deliver one by the next flush. */
    uint64_t signs_of_life;
    int silent_rounds; /* since a launch that it has not answered */
} recording;

/* A late recording begins only after the pause that this brings. */
static bool start_sampling(bool is_late, struct error *error)
{
    subscription_see_all_calls();
    activity_expect_peers();
    return pc_sampling_start(is_late, error);
}

/* The calls' callbacks come first, since it is there that busy threads give way. */
static bool start_records(const struct recording_spec *spec, struct error *error)
{
    if (!subscription_start(spec->has_windows ? windows_follow_profiler : NULL, error))
        return false;
    if (spec->is_late) {
        subscription_see_all_calls();
        right_of_way_claim();
    }
    bool ok = activity_start(spec->is_late, spec->times_whole_graphs, error);
    right_of_way_release();
    return ok;
}

static bool start_cupti(const struct recording_spec *spec, struct error *error)
{
    stacks_prepare();
    captures_reset(spec->is_late);
    shapes_start();
    allocations_start(spec->is_late);
    reserves_start();
    if (spec->is_late) {
        modules_note_missed();
        describe_devices_in_use();
    }
    if (!peek_some((uintptr_t)spec, &(char){0}, 1))
        publish_health(HEALTH_CANNOT_PEEK, 0, NULL);
    bool has_windows = spec->has_windows || spec->cadence.period_ns;
    recording.uses_cupti = true;
    window_calls_start(spec->samples_stalls && (has_windows || spec->is_late));
    if (!start_records(spec, error))
        return false;
    recording.gates_launches = (has_windows || spec->is_late) && !spec->samples_stalls;
    if (recording.gates_launches)
        subscription_gate_launches();
    if (has_windows)
        windows_allow(recording.gates_launches);
    if (spec->samples_stalls && !start_sampling(spec->is_late, error))
        return false;
    sampler_start();
    if (spec->has_windows) {
        publish_window(WINDOW_CLOSED);
        return true;
    }
    recording.has_bursts = spec->cadence.period_ns;
    if (recording.has_bursts)
        windows_start_bursts(spec->cadence);
    /* Calls first, so that no operation lacks its own. */
    subscription_watch(true);
    /* An early start may be inside a library's own start, which must not be entered again. */
    if (spec->is_late)
        loggers_look();
    return spec->samples_stalls || activity_watch(true, error);
}

/* A thread that CUPTI loses here would be missing from the next attach. */
static void stop_records(void)
{
    if (recording.gates_launches && launch_gate_try_closing()) {
        activity_watch(false, NULL);
        launch_gate_open();
    }
    activity_stop();
}

static void stop_cupti(void)
{
    windows_forbid();
    if (recording.uses_cupti)
        stop_records();
    pc_sampling_stop();
    subscription_drop();
    recording.uses_cupti = false;
}

static void let_go(void)
{
    publish_to(NULL);
    stop_cupti();
    handover_close();
    recording.ring = NULL;
}

void recording_reserve(void)
{
    struct error error;
    if (libraries_load(&error))
        subscription_take(false, &error);
}

bool recording_open(const struct recording_spec *spec, struct error *error)
{
    /* Without CUPTI a trace would be empty, and is not worth moving an earlier one aside. */
    bool has_cupti = libraries_load(error) && subscription_take(spec->is_late, error);
    if (!has_cupti && !spec->is_held)
        return false;
    struct ring *ring = handover_open(spec->agent_path, spec->output, spec->terms, error);
    if (!ring) {
        subscription_drop();
        return false;
    }
    /* Otherwise `ktrace attach` or `ktrace run` could end its trace before the collector had heard
     * of this process. A failure shows when the recording is tended. */
    if (spec->is_late || spec->is_held)
        launch_await(ring, RING_DRAINING,
                     spec->is_late ? LATE_ADMISSION_WAIT_NS : EARLY_ADMISSION_WAIT_NS,
                     &(struct error){0});
    recording = (struct recording){.ring = ring,
                                   .start_ns = spec->is_late ? clock_now_ns() : publish_start_ns(),
                                   .misses_nvtx = spec->misses_nvtx};
    seen_forget_all();
    describe_process(ring, recording.start_ns);
    publish_to(ring);
    labels_publish_all();
    nccl_publish_groups();
    python_ending_watch();
    if (has_cupti && start_cupti(spec, error))
        return true;
    stop_cupti();
    publish_health(HEALTH_NOT_RECORDING, 0, error->text);
    recording.has_failed = true;
    return false;
}

bool recording_is_open(void)
{
    return recording.ring;
}

void recording_note_exit(int status)
{
    recording.ring->ending = (struct record_ending){.has_status = true, .status = (uint8_t)status};
}

/* Flushes, and leaves CUPTI to whichever tool has taken its records once it has been silent for
 * `rounds`. */
static void flush_and_listen(void (*flush)(void), int rounds)
{
    flush();
    /* A launch gives its sign during the call, and no more while its kernel runs. So one that is
     * under way counts in neither round, and a sign at the turn counts in both. */
    uint64_t signs = activity_signs_of_life();
    bool has_launched = calls_end_round();
    if (activity_signs_of_life() != recording.signs_of_life)
        recording.silent_rounds = 0;
    else if (has_launched || recording.silent_rounds)
        recording.silent_rounds++;
    recording.signs_of_life = signs;
    if (recording.silent_rounds < rounds)
        return;
    windows_forbid();
    pc_sampling_stop();
    subscription_drop();
    recording.uses_cupti = false;
    publish_window(WINDOW_CLOSED);
    publish(
        &(struct record){.type = RECORD_HEALTH,
                         .as.health = {.kind = HEALTH_BLIND,
                                       .since_ns = max64(recording.start_ns, activity_abandon())}});
}

/* While CUPTI samples, a thread that keeps the GPU's queue full can starve a flush for seconds, and
 * with it the timing of bursts and durations. */
static void flush_promptly(void)
{
    if (pc_sampling_is_on())
        right_of_way_claim();
    activity_flush();
    right_of_way_release();
}

static void warn_of_nvtx(void)
{
    if (recording.misses_nvtx && nvtx_users_were_missed())
        publish_health(HEALTH_RANGES_LATE, 0, NULL);
    recording.misses_nvtx = false;
}

int64_t recording_keep_time(void)
{
    return recording.ring && recording.has_bursts ? windows_keep_time() : INT64_MAX;
}

void recording_read_reserves(void)
{
    if (recording.ring && recording.uses_cupti)
        reserves_publish();
}

bool recording_tend(struct error *error)
{
    if (!launch_collector_is_well(recording.ring, error)) {
        let_go();
        return false;
    }
    warn_of_nvtx();
    loggers_tend();
    pc_sampling_drain();
    /* CUPTI's own periodic flush delivers only full buffers. */
    if (recording.uses_cupti)
        flush_and_listen(flush_promptly, SILENT_ROUNDS);
    return true;
}

void recording_close(bool at_exit, struct error *message)
{
    warn_of_nvtx();
    sampler_stop();
    if (!at_exit) {
        publish_window(WINDOW_CLOSED);
        stop_cupti();
    } else if (recording.uses_cupti) {
        flush_and_listen(activity_flush_all, 1);
        pc_sampling_stop();
    }
    publish_to(NULL);
    if (handover_finish(message) && recording.has_failed)
        message->text[0] = '\0';
    if (!at_exit)
        handover_close();
    recording.ring = NULL;
}
