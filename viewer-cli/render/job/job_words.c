#include "viewer-cli/render/job/job_words.h"

#include "viewer-cli/job/notes.h"
#include "viewer-cli/render/output/json.h"

#include <inttypes.h>

struct words words_rank(const struct job_rank *rank)
{
    const struct rank_facts *is = &rank->own->is;
    if (is->device >= 0)
        return words_of("GPU %" PRId64 " of pid %" PRId64, is->device, is->pid);
    return is->rank < 0 ? words_of("pid %" PRId64, is->pid) : words_of("rank %" PRId64, is->rank);
}

struct words words_ranks(const struct job *job, const uint32_t *ranks, size_t count)
{
    const struct rank_facts *first = &job->ranks.items[ranks[0]].own->is;
    if (count == 1)
        return words_rank(&job->ranks.items[ranks[0]]);
    int64_t *numbers = memory_zeroed(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        const struct rank_facts *is = &job->ranks.items[ranks[i]].own->is;
        numbers[i] = first->device >= 0 ? is->device : first->rank < 0 ? is->pid : is->rank;
    }
    qsort(numbers, count, sizeof *numbers, compare_int64s);
    char *list = notes_list_numbers(numbers, count);
    struct words words = words_of("%s %s",
                                  first->device >= 0 ? "GPUs"
                                  : first->rank < 0  ? "pids"
                                                     : "ranks",
                                  list);
    free(list);
    free(numbers);
    return words;
}

struct words words_group(const struct job *job, const struct comm_group *group)
{
    const struct group_rank *members = group->ranks.items;
    if (group->is_pair)
        return words_of("%s to %s", words_rank(&job->ranks.items[members[0].rank]).text,
                        words_rank(&job->ranks.items[members[1].rank]).text);
    uint32_t *ranks = memory_zeroed(group->ranks.count, sizeof *ranks);
    for (size_t i = 0; i < group->ranks.count; i++)
        ranks[i] = members[i].rank;
    struct words words = words_ranks(job, ranks, group->ranks.count);
    free(ranks);
    return words;
}

struct words words_collective(enum collective_kind kind, int64_t bytes)
{
    const char *name = kind ? vocabulary_word(&collective_kinds, kind) : "collective";
    return bytes && kind != COLLECTIVE_BARRIER ? words_of("%s of %s", name, words_bytes(bytes).text)
                                               : words_of("%s", name);
}

void render_rank_json(const struct job_rank *rank)
{
    json_int_if("rank", rank->own->is.rank >= 0, rank->own->is.rank);
    json_int("pid", rank->own->is.pid);
    json_int_if("device", rank->own->is.device >= 0, rank->own->is.device);
    json_text("host", *rank->file->host ? rank->file->host : NULL);
}

void render_members_json(const struct job *job, const struct comm_group *group)
{
    json_array("members");
    array_each (group_rank, &group->ranks) {
        int64_t rank = job->ranks.items[group_rank->rank].own->is.rank;
        json_int_if(NULL, rank >= 0, rank);
    }
    json_array_end();
}

void render_transfer_json(const struct job *job, const struct transfer *transfer)
{
    render_members_json(job, transfer->group);
    json_text("kind", vocabulary_word(&collective_kinds, transfer->kind));
    json_int_if("bytes", transfer->bytes, transfer->bytes);
    json_int("count", transfer->count);
    json_int("transfer_ns", transfer->usual_ns);
    if (transfer->bus_bytes_per_ns > 0)
        json_real("bus_gb_per_s", transfer->bus_bytes_per_ns);
    else
        json_null("bus_gb_per_s");
}
