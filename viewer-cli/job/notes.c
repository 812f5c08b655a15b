#include "viewer-cli/job/notes.h"

#include "viewer-cli/job/tally.h"

#include <inttypes.h>
#include <string.h>

enum {
    LISTED_RUNS = 6,
    MOST_RANKS = 1 << 20,
};

char *notes_list_numbers(const int64_t *numbers, size_t count)
{
    char *text = text_copy("");
    for (size_t first = 0, runs = 0; first < count; runs++) {
        size_t last = first;
        while (last + 1 < count && numbers[last + 1] == numbers[last] + 1)
            last++;
        const char *comma = first ? ", " : "";
        char *longer;
        if (runs == LISTED_RUNS) {
            longer = text_format("%s and %zu more", text, count - first);
            last = count;
        } else if (last > first) {
            longer =
                text_format("%s%s%" PRId64 "-%" PRId64, text, comma, numbers[first], numbers[last]);
        } else {
            longer = text_format("%s%s%" PRId64, text, comma, numbers[first]);
        }
        free(text);
        text = longer;
        first = last + 1;
    }
    return text;
}

static void merge_health(struct job *job)
{
    struct tally warnings = {0};
    job->health.is_complete = true;
    array_each (file, &job->files) {
        job->health.is_complete &= file->health.is_complete;
        health_merge_failure(&job->health, &file->health, file->path);
        job->health.dropped_records += file->health.dropped_records;
        array_each (warning, &file->health.warnings) {
            char *gist = health_gist(*warning);
            tally_add(&warnings, gist, health_without_pid(*warning), file->path);
            free(gist);
        }
    }
    array_each (entry, &warnings.entries) {
        bool is_shared = entry->files == job->files.count;
        char *files = tally_files_text(entry);
        char *text =
            text_format("%s%s%s%s", is_shared ? "" : files, is_shared ? "" : ": ", entry->text,
                        entry->varies ? " (and the like on other ranks)" : "");
        array_push(&job->health.warnings, text);
        if (is_shared) {
            array_push(&job->shared, text_copy(text));
            intern_text(&job->shared_gists,
                        intern_get(&warnings.keys, (uint32_t)(entry - warnings.entries.items)),
                        NULL);
        }
        free(files);
    }
    tally_free(&warnings);
}

bool notes_have_said(const struct job *job, const char *warning)
{
    char *gist = health_gist(warning);
    bool is_said = false;
    array_each (entry, &job->shared_gists.entries)
        is_said |= strcmp(entry->bytes, gist) == 0;
    free(gist);
    return is_said;
}

/* The job is as large as its largest group, or its highest rank. */
static void find_missing(struct job *job)
{
    int64_t size = 0;
    array_each (rank, &job->ranks) {
        if (rank->own->is.rank < 0)
            return;
        size = max64(size, min64(rank->own->is.rank, MOST_RANKS) + 1);
        array_each (membership, &rank->own->memberships)
            size = max64(size, min64(membership->size, MOST_RANKS));
    }
    size_t at = 0;
    for (int64_t number = 0; number < size; number++) {
        while (at < job->ranks.count && job->ranks.items[at].own->is.rank < number)
            at++;
        if (at == job->ranks.count || job->ranks.items[at].own->is.rank != number)
            array_push(&job->missing, number);
    }
    if (!job->missing.count)
        return;
    bool is_one = job->missing.count == 1;
    char *list = notes_list_numbers(job->missing.items, job->missing.count);
    array_push(&job->notes,
               text_format("%s %s of %" PRId64 " %s missing, so a wait for %s passes for transfer",
                           is_one ? "rank" : "ranks", list, size, is_one ? "is" : "are",
                           is_one ? "it" : "them"));
    free(list);
}

void notes_add(struct job *job)
{
    merge_health(job);
    find_missing(job);
    if (job_shares_gpus(job))
        array_push(&job->notes, text_copy("ranks take turns on one GPU. The turns pass for waiting "
                                          "and transfer, and are blamed on no rank or link"));
    if (job->assumed)
        array_push(
            &job->notes,
            text_format("the traces name no communicator for %" PRId64
                        " kernels. It is assumed that ranks whose kernels end together are a "
                        "group, or else all ranks are, and that each stream keeps one order",
                        job->assumed));
    if (job->unmatched && job->ranks.count > 1)
        array_push(&job->notes,
                   text_format("%" PRId64
                               " of %zu collectives' kernels could not be matched on all "
                               "their ranks, and are left out",
                               job->unmatched, job->kernel_count - job->ranks.count));
}
