#include "viewer-cli/commands/summaries.h"

#include "base/cores.h"
#include "base/progress.h"
#include "viewer-cli/commands/inputs.h"
#include "viewer-cli/commands/options.h"
#include "viewer-cli/commands/recorder.h"
#include "viewer-cli/job/summary_bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

extern const char dask_module[];

/* Under -c, Python looks for modules in the current folder first. Its -I would also hide the user's
 * own packages, and -P needs 3.11. */
#define RUN_APART "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv.pop(1))"

typedef ARRAY(char *) word_list;

struct child {
    pid_t pid;  /* 0 for a free place */
    FILE *said; /* its output and its errors */
    const char *path;
};

static void add_arguments(word_list *words, const struct invocation *invocation,
                          const char *command)
{
    char own[PATH_MAX];
    array_push(words, text_copy(realpath("/proc/self/exe", own) ? own : "ktrace"));
    array_push(words, text_copy(command));
    array_each (option, &invocation->options)
        if (!option->spec->is_parent_s)
            array_push(words, text_format("--%s=%s", option->name, option->value));
    array_push(words, text_copy("--summary"));
}

static bool start(struct child *child, char *const *words, bool takes_errors, struct error *error)
{
    int descriptor = memfd_create("summary", MFD_CLOEXEC);
    if (descriptor < 0)
        return fail(error, "cannot start %s: %s", words[0], strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, descriptor, STDOUT_FILENO);
    if (takes_errors)
        posix_spawn_file_actions_adddup2(&actions, descriptor, STDERR_FILENO);
    int failure = posix_spawnp(&child->pid, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure) {
        close(descriptor);
        child->pid = 0;
        return fail(error, "cannot start %s: %s", words[0], strerror(failure));
    }
    child->said = memory_require(fdopen(descriptor, "r"));
    return true;
}

/* Its error line is "ktrace: PATH: CAUSE", or has no path. */
static char *read_failure(FILE *file, size_t size, const char *path)
{
    struct error said = {""};
    if (!fread(said.text, 1, (size_t)min64((int64_t)size, sizeof said.text - 1), file))
        return text_copy("ktrace was stopped while it read the file");
    const char *cause = said.text;
    const char *const prefixes[] = {"ktrace", path};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t length = strlen(prefixes[i]);
        if (strncmp(cause, prefixes[i], length) == 0 && strncmp(cause + length, ": ", 2) == 0)
            cause += length + 2;
    }
    return text_format("%.*s", (int)strcspn(cause, "\n"), cause);
}

static void take(summary_list *summaries, const char *path, int status, FILE *file, size_t size)
{
    struct summary summary = {.path = text_copy(path)};
    if (status == STATUS_DONE && !summary_read(&summary, file, size)) {
        summary_free(&summary);
        summary = (struct summary){
            .path = text_copy(path),
            .failure = text_copy("its summary was made by another version of ktrace")};
    } else if (status != STATUS_DONE) {
        summary.failure = read_failure(file, size, path);
    }
    summary.is_filtered_out = status == STATUS_USAGE;
    array_push(summaries, summary);
}

/* Returns the place that is then free. */
static struct child *take_one(summary_list *summaries, struct child *children, size_t count)
{
    for (;;) {
        int status = 0;
        pid_t pid = wait(&status);
        for (struct child *child = children; child < children + count; child++) {
            if (!child->pid || (pid > 0 && child->pid != pid))
                continue;
            fseek(child->said, 0, SEEK_END);
            long size = ftell(child->said);
            rewind(child->said);
            take(summaries, child->path, WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_BAD_INPUT,
                 child->said, (size_t)size);
            fclose(child->said);
            child->pid = 0;
            return child;
        }
    }
}

static bool gather_here(struct invocation *invocation, word_list *words, summary_list *summaries)
{
    size_t count = cores_count();
    struct child *children = memory_zeroed(count, sizeof *children);
    path_list paths = {0};
    bool ok = inputs_list(invocation, true, &paths);
    array_push(words, text_copy("--"));
    array_push(words, NULL);
    array_push(words, NULL);
    size_t started = 0;
    while (ok && started < paths.count) {
        struct child *child =
            started < count ? &children[started] : take_one(summaries, children, count);
        progress_show("reading", (int64_t)summaries->count, (int64_t)paths.count);
        child->path = words->items[words->count - 2] = paths.items[started];
        ok = start(child, words->items, true, &invocation->error);
        started += ok;
    }
    while (summaries->count < started)
        take_one(summaries, children, count);
    progress_clear();
    words->items[words->count - 2] = NULL;
    folder_free(&paths);
    free(children);
    return ok;
}

/* For each file, the module writes these, its path, and what its ktrace wrote. */
struct frame_head {
    uint32_t status, path_size;
    uint64_t size;
};

/* A virtual environment's own, if ktrace was installed into one. `path` holds PATH_MAX bytes. */
static const char *find_python(char *path)
{
    struct error ignored;
    return recorder_find_part("pyvenv.cfg", ".", path, &ignored) &&
                   recorder_find_part("python3", "bin", path, &ignored)
               ? path
               : "python3";
}

static bool gather_with_dask(struct invocation *invocation, word_list *words,
                             summary_list *summaries)
{
    ARRAY(const char *) all = {0};
    char python[PATH_MAX];
    array_push(&all, find_python(python));
    array_push(&all, "-c");
    array_push(&all, RUN_APART);
    array_push(&all, dask_module);
    array_push(&all, option_value(invocation, "dask"));
    array_each (word, words)
        array_push(&all, *word);
    for (int i = 0; i < max64(invocation->operand_count, 1); i++)
        array_push(&all, invocation->operand_count ? invocation->operands[i] : "trace.db");
    array_push(&all, NULL);
    struct child child;
    bool ok = start(&child, (char *const *)all.items, false, &invocation->error);
    array_free(&all);
    if (!ok)
        return false;
    int status = 0;
    waitpid(child.pid, &status, 0);
    rewind(child.said);
    char path[PATH_MAX];
    for (struct frame_head head; !status && fread(&head, sizeof head, 1, child.said) &&
                                 head.path_size < sizeof path &&
                                 fread(path, head.path_size, 1, child.said);) {
        long end = ftell(child.said) + (long)head.size;
        path[head.path_size] = '\0';
        take(summaries, path, (int)head.status, child.said, head.size);
        fseek(child.said, end, SEEK_SET);
        fallocate(fileno(child.said), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, end);
    }
    if (status && !fgets(invocation->error.text, sizeof invocation->error.text, child.said))
        error_set(&invocation->error, "python3 stopped before Dask had read the traces");
    fclose(child.said);
    return !status;
}

/* A filter need only fit one of the traces. */
static int conclude(struct invocation *invocation, const summary_list *summaries)
{
    const struct summary *failed = NULL;
    array_each (summary, summaries) {
        if (!summary->failure)
            return STATUS_DONE;
        if (!failed || summary->is_filtered_out > failed->is_filtered_out ||
            (summary->is_filtered_out == failed->is_filtered_out &&
             strverscmp(summary->path, failed->path) < 0))
            failed = summary;
    }
    if (!failed)
        return refuse(invocation, STATUS_BAD_INPUT, "%s: the folder holds no trace",
                      invocation->operands[0]);
    return failed->is_filtered_out
               ? refuse(invocation, STATUS_USAGE, "%s", failed->failure)
               : refuse(invocation, STATUS_BAD_INPUT, "%s: %s", failed->path, failed->failure);
}

int summaries_gather(struct invocation *invocation, const char *command, summary_list *summaries)
{
    word_list words = {0};
    add_arguments(&words, invocation, command);
    /* A parent that ignores this signal would keep the children's statuses from us. */
    signal(SIGCHLD, SIG_DFL);
    bool ok = (option_value(invocation, "dask") ? gather_with_dask
                                                : gather_here)(invocation, &words, summaries);
    int status = ok ? conclude(invocation, summaries) : STATUS_BAD_INPUT;
    array_each (word, &words)
        free(*word);
    array_free(&words);
    if (status == STATUS_DONE)
        return status;
    array_each (summary, summaries)
        summary_free(summary);
    array_free(summaries);
    return status;
}
