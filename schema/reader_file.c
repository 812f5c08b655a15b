#include "schema/reader_file.h"

#include "base/memory.h"
#include "base/outfile.h"
#include "base/paths.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Of SQLite's file formats. */
enum {
    WRITE_VERSION_OFFSET = 18,
    WRITE_VERSION_WAL = 2,
    LOG_HEADER_BYTES = 32,  /* they change whenever the log starts over */
    INDEX_USERS_BYTE = 128, /* each user of the log's shared index holds a read lock on it */
};

/* Choices. */
enum {
    LONGEST_VALUE_BYTES = 16 << 20,
    LIVE_LOG_SECONDS = 600, /* allows for a collector that idles, and for hosts' clocks */
    SNAPSHOT_TRIES = 5,
};

enum way {
    WAY_FINISHED,    /* takes no lock */
    WAY_WITHOUT_LOG, /* likewise */
    WAY_SHARED,      /* SQLite's usual locks, and the index of the log that its writer uses */
    WAY_PRIVATE,     /* no lock, and an index of its own; for a file that does not change */
    WAY_SNAPSHOT,    /* the same on a copy */
};

bool reader_fail(sqlite3 *database, struct error *error)
{
    int code = sqlite3_errcode(database);
    if (code == SQLITE_NOMEM)
        memory_require(NULL);
    if (code == SQLITE_INTERRUPT)
        return fail(error, "the trace is damaged: reading it never ends");
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return fail(error, "the trace is damaged or cut short (%s); copy or record it again",
                    sqlite3_errmsg(database));
    return fail(error, "cannot read the trace: %s", sqlite3_errmsg(database));
}

static int open_beside(const char *path, const char *ending, int flags)
{
    char *name = text_format("%s%s", path, ending);
    int descriptor = open(name, flags | O_CLOEXEC, 0600);
    free(name);
    return descriptor;
}

static bool stat_beside(const char *path, const char *ending, struct stat *status)
{
    char *name = text_format("%s%s", path, ending);
    bool exists = stat(name, status) == 0;
    free(name);
    return exists;
}

static bool uses_log(const char *path)
{
    unsigned char version = 0;
    int descriptor = open_beside(path, "", O_RDONLY);
    bool was_read = pread(descriptor, &version, 1, WRITE_VERSION_OFFSET) == 1;
    close(descriptor);
    return was_read && version == WRITE_VERSION_WAL;
}

/* SQLite empties an index whose users it cannot see, and that ends a writer that has it mapped. */
static bool sees_users_of_index(const char *path)
{
    struct flock lock = {
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = INDEX_USERS_BYTE, .l_len = 1};
    int descriptor = open_beside(path, "-shm", O_RDONLY);
    bool sees = fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type == F_RDLCK;
    close(descriptor);
    return sees;
}

static enum way way_for(const char *path)
{
    struct stat side;
    if (!uses_log(path))
        return stat_beside(path, "-journal", &side) ? WAY_SHARED : WAY_FINISHED;
    if (!stat_beside(path, "-wal", &side))
        return WAY_WITHOUT_LOG;
    char writer[HOST_NAME_MAX + 1];
    char here[HOST_NAME_MAX + 1] = "";
    gethostname(here, HOST_NAME_MAX);
    bool is_marked = path_read_mark(path, writer);
    /* Mapped memory is not shared between hosts, even where locks are. */
    if ((!is_marked || strcmp(writer, here) == 0) && sees_users_of_index(path))
        return WAY_SHARED;
    return is_marked && time(NULL) - side.st_mtime < LIVE_LOG_SECONDS ? WAY_SNAPSHOT : WAY_PRIVATE;
}

static char *uri_of(const char *path, enum way way)
{
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, "file:");
    for (const char *at = path; *at; at++)
        sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*at);
    sqlite3_str_appendf(uri, "?way=%d%s", way,
                        way < WAY_SHARED   ? "&immutable=1"
                        : way > WAY_SHARED ? "&vfs=unix-none"
                                           : "");
    return memory_require(sqlite3_str_finish(uri));
}

static enum way way_of(sqlite3 *database)
{
    return (enum way)sqlite3_uri_int64(sqlite3_db_filename(database, "main"), "way", WAY_SHARED);
}

static sqlite3 *open_untrusted(const char *path, enum way way, struct error *error)
{
    sqlite3 *database = NULL;
    char *uri = uri_of(path, way);
    int status = sqlite3_open_v2(
        uri, &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(uri);
    if (status == SQLITE_OK) {
        sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
        sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
        /* Otherwise the last reader of a live trace would fold its log into the file. */
        sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_limit(database, SQLITE_LIMIT_LENGTH, LONGEST_VALUE_BYTES);
        sqlite3_busy_timeout(database, 2000);
    }
    /* This keeps the log's index in private memory. */
    if (status == SQLITE_OK && way >= WAY_PRIVATE)
        status = sqlite3_exec(database, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    if (status == SQLITE_OK)
        return database;
    reader_fail(database, error);
    sqlite3_close(database);
    return NULL;
}

static bool begin(sqlite3 *database, struct error *error)
{
    return sqlite3_exec(database, "BEGIN; SELECT count(*) FROM sqlite_master", NULL, NULL, NULL) ==
               SQLITE_OK ||
           reader_fail(database, error);
}

static sqlite3 *open_and_begin(const char *path, enum way way, struct error *error)
{
    sqlite3 *database = open_untrusted(path, way, error);
    if (!database || begin(database, error))
        return database;
    sqlite3_close(database);
    return NULL;
}

static bool copy_beside(const char *from, const char *to, const char *ending)
{
    int source = open_beside(from, ending, O_RDONLY);
    int target = open_beside(to, ending, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    ssize_t count = 1;
    while (count > 0)
        count = sendfile(target, source, NULL, INT_MAX);
    close(source);
    close(target);
    return count == 0;
}

/* Opened afresh each time, since NFS looks for changes only then. */
static bool read_log_header(const char *path, char *header)
{
    int descriptor = open_beside(path, "-wal", O_RDONLY);
    bool was_read = read(descriptor, header, LOG_HEADER_BYTES) >= 0;
    close(descriptor);
    return was_read;
}

/* Until the log starts over, it holds every page that changed in the file while that was copied. */
static bool take_snapshot(const char *path, const char *copy, struct error *error)
{
    for (int tries = 0; tries < SNAPSHOT_TRIES; tries++) {
        char before[LOG_HEADER_BYTES] = "";
        char after[LOG_HEADER_BYTES] = "";
        read_log_header(path, before);
        if (!copy_beside(path, copy, "") || !copy_beside(path, copy, "-wal"))
            return fail(error, "cannot write a temporary copy; set TMPDIR");
        if (read_log_header(path, after) && memcmp(before, after, sizeof before) == 0)
            return true;
    }
    return fail(error, "it is being written where this host's locks do not reach, and faster than "
                       "it can be copied; read it on that host, or once the recording has ended");
}

static sqlite3 *open_snapshot(const char *path, struct error *error)
{
    char *copy;
    int descriptor = outfile_scratch(&copy, error);
    sqlite3 *database = NULL;
    if (descriptor >= 0) {
        close(descriptor);
        if (take_snapshot(path, copy, error))
            database = open_and_begin(copy, WAY_SNAPSHOT, error);
        else if (!uses_log(path)) /* it was finished meanwhile */
            database = open_and_begin(path, WAY_FINISHED, error);
        path_remove(copy);
    }
    free(copy);
    return database;
}

sqlite3 *reader_open_database(const char *path, struct error *error)
{
    char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    enum way way = way_for(target);
    sqlite3 *database =
        way == WAY_SNAPSHOT ? open_snapshot(target, error) : open_and_begin(target, way, error);
    free(resolved);
    return database;
}

sqlite3 *reader_open_copy(const char *path, struct error *error)
{
    return open_untrusted(path, WAY_PRIVATE, error);
}

bool reader_begin_copy(sqlite3 *database, int descriptor, struct error *error)
{
    /* A copy has no log, and no name to put one beside. */
    static const char without_log[2] = {1, 1};
    return (pwrite(descriptor, without_log, sizeof without_log, WRITE_VERSION_OFFSET) > 0 ||
            fail(error, "cannot write a temporary copy; set TMPDIR")) &&
           begin(database, error);
}

/* The way is not looked for again: closing a file would drop the first connection's locks on it. */
sqlite3 *reader_reopen_database(sqlite3 *database)
{
    const char *path = sqlite3_db_filename(database, "main");
    struct error ignored;
    sqlite3 *other = path && *path ? open_and_begin(path, way_of(database), &ignored) : NULL;
    int has_moved = true;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (!has_moved)
        return other;
    sqlite3_close(other);
    return NULL;
}

bool reader_lacks_log(sqlite3 *database)
{
    return way_of(database) == WAY_WITHOUT_LOG;
}
