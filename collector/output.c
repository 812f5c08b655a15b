#include "collector/output.h"

#include "base/memory.h"
#include "base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Like realpath, for a file that may not exist yet, perhaps behind a dangling link. */
static char *canonical_path(const char *path)
{
    char *current = text_copy(path);
    char *result = NULL;
    for (int links = 0; current && links < 40; links++) {
        char *folder_copy = text_copy(current);
        char *folder = realpath(dirname(folder_copy), NULL);
        char target[PATH_MAX] = "";
        char *next = NULL;
        if (folder && readlink(current, target, sizeof target - 1) > 0)
            next = target[0] == '/' ? text_copy(target) : text_format("%s/%s", folder, target);
        else if (folder)
            result = text_format("%s/%s", folder[1] ? folder : "", basename(current));
        int failure = folder ? ELOOP : errno;
        free(folder);
        free(folder_copy);
        free(current);
        current = next;
        errno = failure;
    }
    free(current);
    return result;
}

/* Drops the working directory from the front of a path. */
static char *shorten(const char *path)
{
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
    bool inside = length && strncmp(path, here, length) == 0 && path[length] == '/';
    return text_copy(inside ? path + length + 1 : path);
}

bool output_resolve(struct output *output, const char *path, const char *terms, struct error *error)
{
    *output = (struct output){.path = canonical_path(path), .lock = -1};
    if (!output->path)
        return fail(error, "cannot write %s: %s", path, strerror(errno));
    output->shown = shorten(output->path);
    char *folder = text_copy(output->path);
    struct stat status;
    bool ok = stat(dirname(folder), &status) == 0 ||
              fail(error, "cannot write %s: %s", path, strerror(errno));
    if (ok)
        output->identity =
            text_format("%ju %ju %s%s%s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                        strrchr(output->path, '/'), *terms ? "/" : "", terms);
    free(folder);
    return ok;
}

/* A byte far from those that SQLite locks. The lock belongs to the descriptor, so SQLite's own
 * opening and closing of the file leaves it alone. */
static struct flock lock_region(void)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 1, .l_len = 1};
}

static bool is_locked(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct flock region = lock_region();
    bool locked = fcntl(descriptor, F_OFD_GETLK, &region) == 0 && region.l_type != F_UNLCK;
    close(descriptor);
    return locked;
}

static void take_path(struct output *output, char *path)
{
    free(output->path);
    free(output->shown);
    output->path = path;
    output->shown = shorten(path);
}

static bool move_aside(struct output *output, struct error *error)
{
    char *target = path_move_aside(output->path);
    if (!target)
        return fail(error, "cannot move the earlier %s aside: %s", output->shown, strerror(errno));
    output->moved_to = shorten(target);
    free(target);
    return true;
}

static bool clear_path(struct output *output, struct error *error)
{
    struct stat status;
    if (stat(output->path, &status) != 0) {
        /* A collector whose trace was moved away may still be using its side files. */
        path_remove_side_files(output->path);
        return true;
    }
    if (!S_ISREG(status.st_mode))
        return fail(error, "cannot write %s: it is not a regular file", output->shown);
    return status.st_size == 0 || move_aside(output, error);
}

/* Locks do not reach other hosts on every shared disk, but creating a link is atomic on all. A mark
 * of this host's on a file that nobody has locked was left by a collector that was killed. */
static bool mark_as_ours(struct output *output, const char *host)
{
    char *mark = path_of_mark(output->path);
    char owner[HOST_NAME_MAX + 1] = "";
    bool is_marked = !is_locked(output->path) && symlink(host, mark) == 0;
    bool is_foreign =
        !is_marked && (is_locked(output->path) ||
                       (path_read_mark(output->path, owner) && strcmp(owner, host) != 0));
    if (!is_foreign && (is_marked || *owner))
        output->mark = mark;
    else
        free(mark);
    return !is_foreign;
}

static void find_own_path(struct output *output)
{
    char host[HOST_NAME_MAX + 1] = "host";
    gethostname(host, HOST_NAME_MAX);
    char *wanted = text_copy(output->path);
    for (unsigned tried = 1; !mark_as_ours(output, host); tried++) {
        char *tag = tried > 1 ? text_format("%s-%u", host, tried) : text_copy(host);
        take_path(output, path_tagged(wanted, tag));
        output->was_taken = true;
        free(tag);
    }
    free(wanted);
}

/* The write-ahead log lets readers in. No sync: a crash of the collector loses nothing without one,
 * and the program's exit would have to wait for it. */
static bool open_database(struct output *output, const char *file_system, const char *locking)
{
    sqlite3_close(output->database);
    char *settings = text_format(
        "PRAGMA locking_mode = %s; PRAGMA page_size = 8192; PRAGMA synchronous = OFF; PRAGMA "
        "journal_mode = WAL; PRAGMA wal_autocheckpoint = 512; SELECT * FROM sqlite_master",
        locking);
    bool ok =
        sqlite3_open_v2(output->path, &output->database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, file_system) == SQLITE_OK &&
        sqlite3_busy_timeout(output->database, 1000) == SQLITE_OK &&
        sqlite3_exec(output->database, settings, NULL, NULL, NULL) == SQLITE_OK;
    free(settings);
    return ok;
}

bool output_claim(struct output *output, struct error *error)
{
    find_own_path(output);
    if (!clear_path(output, error))
        return false;
    /* Private, because it holds command lines. */
    output->lock = open(output->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (output->lock < 0)
        return fail(error, "cannot write %s: %s", output->shown, strerror(errno));
    struct flock region = lock_region();
    if (fcntl(output->lock, F_OFD_SETLK, &region) != 0 && (errno == EAGAIN || errno == EACCES))
        return fail(error, "%s was just taken by another collector", output->shown);
    /* Where locks or shared mappings do not work, readers take a copy instead. */
    return open_database(output, "unix", "NORMAL") ||
           open_database(output, "unix-none", "EXCLUSIVE") ||
           fail(error, "cannot write %s: %s", output->shown, sqlite3_errmsg(output->database));
}

/* Returns 0 if there is none. */
static ino_t log_at(const char *path)
{
    char *name = text_format("%s-wal", path);
    struct stat status;
    ino_t log = stat(name, &status) == 0 ? status.st_ino : 0;
    free(name);
    return log;
}

void output_checkpoint(struct output *output)
{
    sqlite3_wal_checkpoint(output->database, NULL);
    output->log = output->was_displaced ? 0 : log_at(output->path);
}

static void drop_mark(struct output *output)
{
    if (output->mark)
        unlink(output->mark);
    free(output->mark);
    output->mark = NULL;
}

/* The log is still written through its descriptor. Under its name it would spoil another trace. */
static void leave_path(struct output *output)
{
    if (output->log && output->log == log_at(output->path))
        path_remove_side_files(output->path);
    if (is_locked(output->path)) {
        free(output->mark);
        output->mark = NULL;
    }
    drop_mark(output);
    output->was_displaced = true;
    sqlite3_db_config(output->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

static bool is_at(const struct output *output, const char *path)
{
    struct stat own;
    struct stat named;
    return fstat(output->lock, &own) == 0 && stat(path, &named) == 0 &&
           own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

bool output_follow(struct output *output, struct error *error)
{
    if (!is_at(output, output->path)) {
        leave_path(output);
        char *link = text_format("/proc/self/fd/%d", output->lock);
        char *path = realpath(link, NULL);
        free(link);
        /* NFS deletes an open file by giving it such a name. */
        if (!path || !is_at(output, path) || strstr(path, "/.nfs")) {
            free(path);
            return fail(error, "it was deleted, or moved to another disk, during the recording");
        }
        take_path(output, path);
    }
    if (output->was_displaced)
        output_checkpoint(output);
    return true;
}

void output_close(struct output *output)
{
    /* SQLite finds the log by the name under which the trace was opened. */
    bool is_named = !output->was_displaced;
    if (output->database && output->was_displaced && is_at(output, output->path)) {
        char *mark = path_of_mark(output->path);
        unlink(mark);
        free(mark);
        is_named = open_database(output, "unix", "NORMAL");
    }
    if (output->database && is_named) {
        /* This fails while a reader holds the file, and the log then stays beside it. */
        sqlite3_busy_timeout(output->database, 0);
        sqlite3_exec(output->database, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    }
    sqlite3_close(output->database);
    if (output->lock >= 0)
        close(output->lock);
    drop_mark(output);
    output->database = NULL;
    output->lock = -1;
}

void output_abandon(struct output *output)
{
    if (output->database) {
        sqlite3_close(output->database);
        output->database = NULL;
        path_remove(output->path);
    }
    output_close(output);
}

void output_free(struct output *output)
{
    output_close(output);
    free(output->path);
    free(output->shown);
    free(output->identity);
    free(output->moved_to);
}
