#include "collector/drain.h"

#include "base/array.h"
#include "base/clock.h"
#include "collector/deaths.h"
#include "collector/election.h"
#include "collector/monitor.h"
#include "collector/pcie.h"
#include "collector/raw_stacks.h"
#include "collector/resolver.h"
#include "collector/stall_tally.h"
#include "collector/summary.h"
#include "schema/codec.h"
#include "schema/record_stream.h"
#include "schema/writer.h"
#include "schema/writer_sift.h"
#include "schema/writer_trim.h"
#include "transport/plan.h"

#include <limits.h>
#include <poll.h>
#include <unistd.h>

#define COMMIT_PERIOD_NS (200 * MILLISECOND_NS)
/* An exiting program waits for that too. A command can wait longer, though not as long as the next
 * collector does to be elected. */
#define SITES_WAIT_NS SECOND_NS
#define COMMAND_SITES_WAIT_NS (5 * SECOND_NS)
#define NVML_WAIT_NS (100 * MILLISECOND_NS)

enum {
    IDLE_WAIT_MS = 10,
    RECORDS_PER_TURN = 8192, /* so that one busy process cannot starve the others */
};

struct client {
    struct ring_reader reader;
    uint32_t source;
    bool is_command, leaves_last, is_leaving;
    bool ended; /* all its records are in; it is yet to be told */
    uint64_t dropped;
    struct raw_stacks *stacks;
    struct stall_tally *stalls;
    struct record_process process;
    int death_watch; /* or -1 */
};

struct drain {
    struct output *output;
    int listener; /* -1 once the trace is no longer at its path */
    struct writer *writer;
    struct record_sink *sink;
    struct resolver *resolver;
    struct monitor *monitor;
    struct plan plan;
    ARRAY(struct client) clients;
    uint32_t sources;
    bool has_uncommitted;
    bool has_command; /* by `ktrace run`, which then prints the one closing line */
    void *scratch;
    struct touch_text sifted;
};

static void write_record(void *context, uint32_t source, const struct record *record)
{
    struct drain *drain = context;
    if (drain->sink) {
        struct record sifted = writer_sift(drain->writer, source, record, &drain->sifted);
        record_sink_add(drain->sink, source, &sifted);
    }
    writer_add(drain->writer, source, record);
    drain->has_uncommitted = true;
}

static void note_process(struct client *client, const struct record_process *process)
{
    client->process = *process;
    client->stacks->unwinder.pid = (int)process->pid;
    if (client->death_watch < 0)
        client->death_watch = death_watch((int)process->pid);
}

static void store(struct drain *drain, struct client *client, const struct record *given)
{
    if (stall_tally_take(client->stalls, given))
        return;
    struct record record = *given;
    char *stack = NULL;
    if (record.type == RECORD_PROCESS)
        note_process(client, &record.as.process);
    else if (record.type == RECORD_DEVICE)
        pcie_find_link(PCIE_DEVICES, &record.as.device);
    else if (record.type == RECORD_RAW_FRAME)
        raw_stacks_add_frame(client->stacks, &record);
    else if (record.type == RECORD_STACK)
        stack = raw_stacks_text(client->stacks, record.as.site.stack);
    else if (record.type == RECORD_SAMPLE && *record.text)
        stack = raw_stacks_unwind(client->stacks, &record);
    if (stack)
        resolver_add(drain->resolver, client->source,
                     record.type == RECORD_STACK ? record.as.site.stack : record.as.sample.stack,
                     stack, client->process.launch_unix_ns, record.type == RECORD_SAMPLE);
    free(stack);
    monitor_note(drain->monitor, client->source, &record);
    if (record.type != RECORD_RAW_FRAME && record.type != RECORD_STACK)
        write_record(drain, client->source, &record);
}

static void store_health(struct drain *drain, struct client *client, enum health_kind kind,
                         uint64_t count)
{
    store(drain, client,
          &(struct record){.type = RECORD_HEALTH, .as.health = {.count = count, .kind = kind}});
}

static void admit(struct drain *drain, struct ring_reader reader)
{
    struct client client = {.reader = reader,
                            .source = drain->sources++,
                            .is_command = reader.ring->role != RING_AGENT,
                            .leaves_last = reader.ring->role == RING_ATTACHER,
                            .death_watch = -1};
    if (pthread_mutex_trylock(&reader.ring->collector_alive) != 0) {
        ring_reader_close(&reader); /* handed over twice */
        return;
    }
    atomic_store(&reader.ring->state, RING_DRAINING);
    client.stacks = memory_zeroed(1, sizeof *client.stacks);
    client.stalls = stall_tally_create(client.source, write_record, drain);
    array_push(&drain->clients, client);
}

/* Those who come later for its old path then elect another collector. */
static bool follow_trace(struct drain *drain, struct error *error)
{
    if (!output_follow(drain->output, error))
        return false;
    if (drain->output->was_displaced && drain->listener >= 0) {
        close(drain->listener);
        drain->listener = -1;
    }
    return true;
}

static bool someone_waits(const struct drain *drain, int patience_ms)
{
    return poll(&(struct pollfd){.fd = drain->listener, .events = POLLIN}, 1, patience_ms) > 0;
}

static void admit_waiting(struct drain *drain)
{
    for (int descriptor; (descriptor = election_receive(drain->listener)) >= 0; close(descriptor)) {
        struct ring_reader reader;
        struct error ignored;
        if (ring_reader_open(&reader, descriptor, &ignored))
            admit(drain, reader);
    }
}

static void end_process(struct drain *drain, struct client *client, bool exited)
{
    if (client->reader.torn)
        store_health(drain, client, HEALTH_DAMAGED, client->reader.torn);
    if (!exited)
        store_health(drain, client, HEALTH_CUT_SHORT, 0);
    struct record ending = {.type = RECORD_ENDING, .as.ending = client->reader.ring->ending};
    if (exited ? ending.as.ending.has_status
               : death_read((int)client->process.pid, client->death_watch, &ending.as.ending))
        store(drain, client, &ending);
    store(drain, client, &(struct record){.type = RECORD_END, .as.end = {clock_now_ns()}});
}

/* Returns whether the client has more to give at once. */
static bool serve(struct drain *drain, struct client *client)
{
    /* Read before draining: what was published before the end is then sure to be taken. */
    struct ring *ring = client->reader.ring;
    bool gone = !ring_side_is_alive(&ring->producer_alive);
    bool exited = atomic_load(&ring->finished);

    struct record record;
    for (int taken = 0; ring_take(&client->reader, gone, drain->scratch, &record);) {
        store(drain, client, &record);
        if (++taken == RECORDS_PER_TURN)
            return true;
    }
    uint64_t dropped = atomic_load(&ring->dropped);
    if (dropped > client->dropped)
        store_health(drain, client, HEALTH_DROPPED, dropped - client->dropped);
    client->dropped = dropped;

    client->ended = gone || exited;
    stall_tally_flush(client->stalls, client->ended);
    if (client->ended)
        end_process(drain, client, exited);
    return false;
}

static bool is_leaving(struct ring *ring)
{
    return atomic_load(&ring->finished) || !ring_side_is_alive(&ring->producer_alive);
}

/* A ktrace command is let go only after a full round that began once it was leaving: a command that
 * was killed must be seen to have ended before its `ktrace run` is answered. */
static bool serve_all(struct drain *drain)
{
    drain->has_command = false;
    array_each (client, &drain->clients) {
        drain->has_command |= client->is_command;
        client->is_leaving = client->is_command && is_leaving(client->reader.ring);
    }
    bool busy = false;
    bool agents_remain = false;
    array_each (client, &drain->clients) {
        busy |= !client->is_command && serve(drain, client);
        agents_remain |= !client->is_command && !client->ended;
    }
    array_each (client, &drain->clients) {
        if (!client->is_leaving || busy || (client->leaves_last && agents_remain))
            continue;
        client->ended = true;
        struct record ending = {.type = RECORD_ENDING, .as.ending = client->reader.ring->ending};
        if (ending.as.ending.command_pid)
            store(drain, client, &ending);
    }
    return busy;
}

static size_t count_ended(const struct drain *drain)
{
    size_t ended = 0;
    array_each (client, &drain->clients)
        ended += client->ended;
    return ended;
}

static void dismiss(struct client *client, enum ring_state state, const char *message)
{
    ring_conclude(client->reader.ring, state, message);
    pthread_mutex_unlock(&client->reader.ring->collector_alive);
    ring_reader_close(&client->reader);
    raw_stacks_free(client->stacks);
    free(client->stacks);
    stall_tally_free(client->stalls);
    if (client->death_watch >= 0)
        close(client->death_watch);
}

static void dismiss_ended(struct drain *drain, const struct writer_totals *totals)
{
    char *line = summary_line(drain->output, totals, drain->clients.count - count_ended(drain));
    size_t kept = 0;
    array_each (client, &drain->clients) {
        if (client->ended)
            dismiss(client, RING_DONE, client->is_command || !drain->has_command ? line : "");
        else
            drain->clients.items[kept++] = *client;
    }
    drain->clients.count = kept;
    free(line);
}

static bool run_until_all_end(struct drain *drain, struct error *error)
{
    int64_t commit_due_ns = 0;
    for (;;) {
        bool busy = serve_all(drain);
        if (someone_waits(drain, 0)) {
            if (!follow_trace(drain, error))
                return false;
            admit_waiting(drain);
        }
        monitor_collect(drain->monitor, write_record, drain);
        size_t ended = count_ended(drain);
        if (ended == drain->clients.count)
            return true;
        resolver_collect(drain->resolver, write_record, drain);
        if (ended || (drain->has_uncommitted && clock_now_ns() >= commit_due_ns)) {
            if (drain->plan.keep_ns)
                writer_keep_last(drain->writer, clock_now_ns(), drain->plan.keep_ns,
                                 drain->plan.cadence.period_ns);
            if (!writer_commit(drain->writer, error) || !follow_trace(drain, error))
                return false;
            drain->has_uncommitted = false;
            commit_due_ns = clock_now_ns() + COMMIT_PERIOD_NS;
        }
        if (ended)
            dismiss_ended(drain, writer_totals(drain->writer));
        if (!busy)
            someone_waits(drain, IDLE_WAIT_MS);
    }
}

bool drain_all(struct output *output, int listener, struct ring_reader first,
               const char *records_path)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct drain drain = {.output = output,
                          .listener = listener,
                          .writer = writer_create(output->database, host),
                          .resolver = resolver_create(),
                          .scratch = memory_zeroed(RECORD_MAX_SIZE, 1)};
    struct error error;
    if (!plan_read(&drain.plan, &error))
        drain.plan = (struct plan){0};
    drain.monitor = monitor_create(drain.plan.reading_period_ns);
    bool has_sink = !records_path || (drain.sink = record_sink_create(records_path, &error));
    bool ok = has_sink && writer_commit(drain.writer, &error);
    bool has_begun = ok;
    output_checkpoint(output);
    admit(&drain, first);
    ok = ok && run_until_all_end(&drain, &error);
    resolver_finish(drain.resolver, drain.has_command ? COMMAND_SITES_WAIT_NS : SITES_WAIT_NS,
                    write_record, &drain);

    struct writer_totals totals = *writer_totals(drain.writer);
    struct error closing;
    if ((!writer_close(drain.writer, &closing) || !output_follow(output, &closing)) && ok)
        ok = fail(&error, "%s", closing.text);
    if (!ok && has_sink)
        error_set(&error, "cannot write %s: %s", output->shown, error.text);
    if (drain.sink && !record_sink_close(drain.sink) && ok)
        ok = fail(&error, "cannot write %s", records_path);
    if (drain.sink && ok && access(records_path, F_OK) != 0)
        ok = fail(&error, "%s is whole, but %s was moved or deleted while it was being written",
                  output->shown, records_path);
    if (has_begun)
        output_close(output);
    else
        output_abandon(output);

    if (ok)
        dismiss_ended(&drain, &totals);
    array_each (client, &drain.clients)
        dismiss(client, RING_FAILED, error.text);
    array_free(&drain.clients);
    free(drain.scratch);
    /* Everyone has been answered. A thread that hangs in the driver must not keep the next
     * collector from being elected. */
    if (drain.listener >= 0)
        close(drain.listener);
    if (!monitor_finish(drain.monitor, NVML_WAIT_NS))
        _exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
    return ok;
}
