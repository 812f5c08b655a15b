#include "viewer-cli/job/runs.h"

#include "viewer-cli/job/tally.h"

#include <math.h>
#include <string.h>

enum fate {
    FATE_KEPT,
    FATE_EARLIER,
    FATE_COPY,
};

/* By the hosts' clocks. */
struct lifetime {
    double from_ns, to_ns;
};

static struct lifetime lifetime_of(const struct summary *file)
{
    struct lifetime life = {INFINITY, -INFINITY};
    array_each (rank, &file->ranks)
        life = (struct lifetime){
            lesser(life.from_ns, (double)file->start_unix_ns + (double)rank->is.first_ns),
            greater(life.to_ns, (double)file->start_unix_ns + (double)rank->is.ended_ns)};
    return life;
}

/* A new recording moves NAME.db aside to NAME.1.db. */
static bool was_moved_aside(const char *path, const char *newer)
{
    const char *dot = strrchr(newer, '.');
    size_t stem = dot ? (size_t)(dot - newer) : strlen(newer);
    if (strncmp(path, newer, stem) != 0 || path[stem] != '.')
        return false;
    size_t digits = strspn(path + stem + 1, "0123456789");
    return digits && strcmp(path + stem + 1 + digits, newer + stem) == 0;
}

/* What two files have in common. */
struct likeness {
    bool has_number, has_process;
};

static struct likeness likeness_of(const struct summary *file, const struct summary *other)
{
    struct likeness same = {0};
    array_each (a, &file->ranks)
        array_each (b, &other->ranks) {
            same.has_number |= !a->is.is_place && a->is.rank >= 0 && a->is.rank == b->is.rank;
            same.has_process |= a->is.rank == b->is.rank && a->is.pid == b->is.pid &&
                                a->is.device == b->is.device && a->is.first_ns == b->is.first_ns &&
                                a->is.ended_ns == b->is.ended_ns &&
                                file->start_unix_ns == other->start_unix_ns;
        }
    return same;
}

/* Where the clocks do not tell two runs apart, the names do. */
static enum fate fate_beside(const struct summary *file, struct lifetime life,
                             const struct summary *other, struct lifetime other_life)
{
    struct likeness same = likeness_of(file, other);
    bool is_aside = was_moved_aside(file->path, other->path);
    if (same.has_number && (is_aside || was_moved_aside(other->path, file->path)))
        return is_aside ? FATE_EARLIER : FATE_KEPT;
    if (life.to_ns < other_life.from_ns)
        return same.has_number || is_aside ? FATE_EARLIER : FATE_KEPT;
    if (other_life.to_ns < life.from_ns)
        return FATE_KEPT;
    if (same.has_process && (same.has_number || file->start_unix_ns))
        return file > other ? FATE_COPY : FATE_KEPT;
    return same.has_number && file < other ? FATE_EARLIER : FATE_KEPT;
}

/* A file that no later one replaces is still of an earlier run, if it lived with one of that run
 * and was over before the later run began. */
static void find_fates(const struct job *job, enum fate *fates)
{
    const struct summary *files = job->files.items;
    size_t count = job->files.count;
    struct lifetime *lives = memory_zeroed(count, sizeof *lives);
    struct lifetime earlier = {INFINITY, -INFINITY};
    double later_from_ns = INFINITY;
    for (size_t i = 0; i < count; i++)
        lives[i] = lifetime_of(&files[i]);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count && files[i].ranks.count && !fates[i]; j++)
            if (i != j && files[j].ranks.count)
                fates[i] = fate_beside(&files[i], lives[i], &files[j], lives[j]);
    for (size_t i = 0; i < count; i++)
        if (fates[i] == FATE_EARLIER)
            earlier = (struct lifetime){lesser(earlier.from_ns, lives[i].from_ns),
                                        greater(earlier.to_ns, lives[i].to_ns)};
    for (size_t i = 0; i < count; i++)
        if (!fates[i] && lives[i].from_ns > earlier.to_ns)
            later_from_ns = lesser(later_from_ns, lives[i].from_ns);
    for (size_t i = 0; i < count && isfinite(later_from_ns); i++)
        if (!fates[i] && lives[i].from_ns <= earlier.to_ns && lives[i].to_ns >= earlier.from_ns &&
            lives[i].to_ns < later_from_ns)
            fates[i] = FATE_EARLIER;
    free(lives);
}

void runs_keep_latest(struct job *job)
{
    static const char *const reasons[] = {[FATE_EARLIER] =
                                              "it is of an earlier run, and the latest is used",
                                          [FATE_COPY] = "another file holds the same ranks"};
    enum fate *fates = memory_zeroed(job->files.count, sizeof *fates);
    find_fates(job, fates);
    struct tally left_out = {0};
    for (size_t i = 0; i < job->files.count; i++) {
        const struct summary *file = &job->files.items[i];
        const char *reason = file->failure ? file->failure : reasons[fates[i]];
        if (reason && !file->is_filtered_out)
            tally_add(&left_out, reason, reason, file->path);
    }
    array_each (entry, &left_out.entries) {
        char *files = tally_files_text(entry);
        array_push(&job->notes, text_format("left out %s: %s", files, entry->text));
        free(files);
    }
    tally_free(&left_out);
    size_t kept = 0;
    for (size_t i = 0; i < job->files.count; i++)
        if (job->files.items[i].failure || fates[i])
            summary_free(&job->files.items[i]);
        else
            job->files.items[kept++] = job->files.items[i];
    job->files.count = kept;
    free(fates);
}
