#include "viewer-cli/job/job_build.h"

#include "viewer-cli/job/clocks.h"
#include "viewer-cli/job/comm_groups.h"
#include "viewer-cli/job/matching.h"
#include "viewer-cli/job/notes.h"
#include "viewer-cli/job/runs.h"

#include <string.h>

static int compare_files(const void *left, const void *right)
{
    return strverscmp(((const struct summary *)left)->path, ((const struct summary *)right)->path);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct job_rank *a = left;
    const struct job_rank *b = right;
    if (a->own->is.rank != b->own->is.rank)
        return compare64(a->own->is.rank, b->own->is.rank);
    if (a->own->is.pid != b->own->is.pid)
        return compare64(a->own->is.pid, b->own->is.pid);
    return a->file != b->file ? compare64(a->file - b->file, 0) : compare64(a->own - b->own, 0);
}

/* Places in a group serve as the ranks' numbers only if that group is the whole job. */
static void drop_ambiguous_numbers(struct job *job)
{
    bool repeats = false;
    for (size_t i = 1; i < job->ranks.count; i++)
        repeats |= job->ranks.items[i].own->is.rank >= 0 &&
                   job->ranks.items[i].own->is.rank == job->ranks.items[i - 1].own->is.rank;
    array_each (rank, &job->ranks)
        if (repeats && rank->own->is.is_place)
            rank->own->is.rank = -1;
    array_sort(&job->ranks, compare_ranks);
}

static void list_ranks(struct job *job)
{
    job->clocks = memory_zeroed(job->files.count, sizeof *job->clocks);
    array_each (file, &job->files) {
        struct job_clock *clock = &job->clocks[file - job->files.items];
        clock->offset_ns = (double)(int64_t)((uint64_t)file->start_unix_ns -
                                             (uint64_t)job->files.items->start_unix_ns);
        array_each (rank, &file->ranks)
            array_push(&job->ranks, (struct job_rank){.own = rank, .file = file, .clock = clock});
    }
    array_sort(&job->ranks, compare_ranks);
    drop_ambiguous_numbers(job);
    array_each (rank, &job->ranks) {
        rank->first_kernel = job->kernel_count;
        job->kernel_count += rank->own->kernels.count;
    }
}

void job_build(struct job *job, summary_list *files)
{
    *job = (struct job){.files = *files};
    *files = (summary_list){0};
    array_sort(&job->files, compare_files);
    runs_keep_latest(job);
    list_ranks(job);
    comm_groups_find(job);
    clocks_align(job);
    matching_run(job);
    notes_add(job);
}

static void free_notes(note_list *notes)
{
    array_each (note, notes)
        free(*note);
    array_free(notes);
}

void job_free(struct job *job)
{
    array_each (file, &job->files)
        summary_free(file);
    array_free(&job->files);
    free(job->clocks);
    array_free(&job->ranks);
    array_each (group, &job->groups)
        array_free(&group->ranks);
    array_free(&job->groups);
    array_free(&job->last_ranks);
    array_free(&job->missing);
    health_free(&job->health);
    free_notes(&job->shared);
    intern_free(&job->shared_gists);
    free_notes(&job->notes);
}
