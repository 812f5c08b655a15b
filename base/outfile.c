#include "base/outfile.h"

#include "base/memory.h"
#include "base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_unseen(struct outfile *out, mode_t mode)
{
    char *copy = text_copy(out->path);
    int descriptor = access("/proc/self/fd", X_OK) == 0
                         ? open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
                         : -1;
    free(copy);
    if (descriptor >= 0)
        return descriptor;
    out->temporary = text_format("%s.unfinished-XXXXXX", out->path);
    descriptor = mkostemp(out->temporary, O_CLOEXEC);
    mode_t mask = umask(0077);
    umask(mask);
    if (descriptor >= 0)
        fchmod(descriptor, mode & ~mask);
    return descriptor;
}

bool outfile_open(struct outfile *out, const char *path, bool is_private, struct error *error)
{
    struct stat status;
    *out = (struct outfile){0};
    signal(SIGXFSZ, SIG_IGN);
    if (strcmp(path, "-") == 0) {
        out->file = stdout;
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        out->file = fopen(path, "we");
    } else {
        out->path = realpath(path, NULL);
        out->path = out->path ? out->path : text_copy(path);
        int descriptor = open_unseen(out, is_private ? 0600 : 0666);
        out->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    }
    if (out->file)
        return true;
    error_set(error, "cannot write %s: %s", path, strerror(errno));
    outfile_discard(out);
    return false;
}

static bool give_name(struct outfile *out, char **moved_to)
{
    if (!out->temporary) {
        char *own = text_format("/proc/self/fd/%d", fileno(out->file));
        out->temporary = text_format("%s.unfinished-%d", out->path, getpid());
        bool is_linked = linkat(AT_FDCWD, own, AT_FDCWD, out->temporary, AT_SYMLINK_FOLLOW) == 0;
        free(own);
        if (!is_linked)
            return false;
    }
    struct stat status;
    if (moved_to && stat(out->path, &status) == 0 && status.st_size &&
        !(*moved_to = path_move_aside(out->path)))
        return false;
    return rename(out->temporary, out->path) == 0;
}

bool outfile_commit(struct outfile *out, char **moved_to, struct error *error)
{
    bool ok =
        fflush(out->file) == 0 && !ferror(out->file) && (!out->path || give_name(out, moved_to));
    if (!ok)
        error_set(error, "cannot write %s: %s", out->path ? out->path : "the output",
                  strerror(errno));
    outfile_discard(out);
    return ok;
}

void outfile_discard(struct outfile *out)
{
    if (out->file && out->file != stdout)
        fclose(out->file);
    if (out->temporary)
        unlink(out->temporary);
    free(out->temporary);
    free(out->path);
    *out = (struct outfile){0};
}

int outfile_scratch(char **path, struct error *error)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    /* SQLite would take a name that begins with "file:" for a URI. */
    *path = text_format("%s%s/ktrace-XXXXXX", *folder == '/' ? "" : "./", folder);
    int descriptor = mkostemp(*path, O_CLOEXEC);
    if (descriptor < 0)
        error_set(error, "cannot write a temporary file: %s; set TMPDIR", strerror(errno));
    return descriptor;
}
