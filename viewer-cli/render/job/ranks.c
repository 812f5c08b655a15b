#include "viewer-cli/render/job/ranks.h"

#include "viewer-cli/render/job/job.h"
#include "viewer-cli/render/job/job_words.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"

#include <inttypes.h>

enum {
    SHOWN_RANKS = 16,
    SHOWN_TRANSFERS = 8,
};

static void add_rank_row(struct table_text *table, const struct job_rank *rank,
                         const struct account *account)
{
    const struct rank_facts *is = &rank->own->is;
    table_row(table,
              is->device >= 0 ? words_of("GPU %" PRId64, is->device).text
              : is->rank < 0  ? "-"
                              : words_of("%" PRId64, is->rank).text,
              *rank->file->host ? words_cut(rank->file->host, 12).text : "-",
              words_of("%" PRId64, is->pid).text,
              words_of("%" PRIu32, rank_kernel_count(rank->own)).text,
              words_duration(account->waited_ns).text,
              words_duration(account->in_collectives_ns - account->waited_ns).text,
              words_duration(is->busy_ns).text, words_duration(is->idle_ns).text,
              words_of("%" PRId64, account->times_last).text,
              words_duration((int64_t)account->kept_waiting_ns).text);
}

/* Of a large job, those that the others waited for most. */
struct place {
    int64_t key;
    uint32_t index;
};

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;
    return a->key != b->key ? compare64(a->key, b->key) : compare64(a->index, b->index);
}

static void print_ranks(const struct job_verdict *verdict)
{
    size_t count = verdict->job->ranks.count;
    struct place *order = memory_zeroed(count, sizeof *order);
    for (uint32_t rank = 0; rank < count; rank++)
        order[rank] = (struct place){
            count > SHOWN_RANKS ? -(int64_t)verdict->accounts[rank].kept_waiting_ns : 0, rank};
    qsort(order, count, sizeof *order, compare_places);
    size_t shown = count > SHOWN_RANKS ? SHOWN_RANKS / 2 : count;
    struct table_text table = {.alignment = "rlr"};
    table_row(&table, "rank", "host", "pid", "collectives", "waiting", "transfer", "work", "idle",
              "last", "others waited");
    for (size_t i = 0; i < shown; i++)
        add_rank_row(&table, &verdict->job->ranks.items[order[i].index],
                     &verdict->accounts[order[i].index]);
    table_print(&table, 0);
    if (shown < count)
        text_line("(and %zu more, in --json)", count - shown);
    free(order);
}

static void print_transfers(const struct job_verdict *verdict)
{
    size_t count = verdict->transfers.all.count;
    struct table_text table = {.alignment = "llr"};
    table_row(&table, "group", "collective", "count", "transfer", "bus bandwidth");
    for (size_t i = 0; i < count && i < SHOWN_TRANSFERS; i++) {
        const struct transfer *transfer = &verdict->transfers.all.items[i];
        table_row(&table, words_cut(words_group(verdict->job, transfer->group).text, 36).text,
                  words_collective(transfer->kind, transfer->bytes).text,
                  words_of("%" PRId64, transfer->count).text,
                  words_duration(transfer->usual_ns).text,
                  words_bandwidth(transfer->bus_bytes_per_ns).text);
    }
    table_print(&table, 0);
    if (count > SHOWN_TRANSFERS)
        text_line("(and %zu more, in --json)", count - SHOWN_TRANSFERS);
}

void render_ranks_text(const struct job_verdict *verdict)
{
    render_job_text(verdict);
    if (verdict->job->ranks.count) {
        text_blank();
        print_ranks(verdict);
    }
    if (verdict->transfers.all.count) {
        text_blank();
        print_transfers(verdict);
    }
}

void render_ranks_json(const struct job_verdict *verdict)
{
    const struct job *job = verdict->job;
    int64_t compared = 0;
    for (size_t rank = 0; rank < job->ranks.count; rank++)
        compared = max64(compared, verdict->accounts[rank].compared);
    json_int("compared", compared);
    json_bool("counts_differ", job->counts_differ);
    render_job_fields_json(verdict);
    json_array("ranks");
    array_each (rank, &job->ranks) {
        const struct account *account = &verdict->accounts[rank - job->ranks.items];
        json_object(NULL);
        render_rank_json(rank);
        json_text("trace", rank->file->path);
        json_int("collectives", rank_kernel_count(rank->own));
        json_int("in_collectives_ns", account->in_collectives_ns);
        json_int("waited_ns", account->waited_ns);
        json_int("busy_ns", rank->own->is.busy_ns);
        json_int("idle_ns", rank->own->is.idle_ns);
        json_int("times_last", account->times_last);
        json_int("kept_waiting_ns", (int64_t)account->kept_waiting_ns);
        json_object_end();
    }
    json_array_end();
    json_array("transfers");
    array_each (transfer, &verdict->transfers.all) {
        json_object(NULL);
        render_transfer_json(job, transfer);
        json_object_end();
    }
    json_array_end();
}
