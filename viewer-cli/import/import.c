#include "viewer-cli/import/import.h"

#include "schema/reader.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static const struct importer *const importers[] = {&record_stream_importer};

struct head {
    char bytes[512];
    size_t size;
    bool is_gzipped;
};

static bool read_head(const char *path, struct head *head, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error, "%s%s", strerror(errno),
                    errno == ENOENT ? "; record a trace with \"ktrace run -- ./app\"" : "");
    if (!S_ISREG(status.st_mode))
        return fail(error, S_ISDIR(status.st_mode) ? "a folder, not a trace; name a file in it"
                                                   : "not a regular file; save the trace to one");
    if (status.st_size == 0)
        return fail(error, "the file is empty; record it again");
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return fail(error, "%s", strerror(errno));
    int size = gzread(file, head->bytes, sizeof head->bytes);
    head->size = size > 0 ? (size_t)size : 0;
    head->is_gzipped = !gzdirect(file);
    gzclose(file);
    return size > 0 || fail(error, "the file is damaged or empty: nothing can be read from it");
}

static sqlite3 *run_importer(const struct importer *importer, const char *path, struct error *error)
{
    /* The empty name makes a private file that spills to disk only when it grows large. */
    sqlite3 *database = NULL;
    if (sqlite3_open_v2("", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        memory_require(NULL);
    struct writer *writer = writer_create(database, NULL);
    struct error write_error;
    bool ok = importer->read(path, writer, error);
    if (!writer_close(writer, &write_error) && ok)
        ok = fail(error, "cannot write a temporary copy: %s; set TMPDIR", write_error.text);
    if (!ok) {
        sqlite3_close(database);
        return NULL;
    }
    sqlite3_exec(database, "PRAGMA query_only = ON", NULL, NULL, NULL);
    return database;
}

static sqlite3 *open_by_content(const char *path, const char **format_name, struct error *error)
{
    struct head head;
    if (!read_head(path, &head, error))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(importers); i++) {
        *format_name = importers[i]->name;
        if (importers[i]->matches(head.bytes, head.size))
            return run_importer(importers[i], path, error);
    }
    *format_name = "ktrace";
    if (!reader_matches(head.bytes, head.size))
        error_set(error, "not a ktrace trace; record one with \"ktrace run -- ./app\"");
    else if (head.is_gzipped)
        error_set(error, "a gzipped database; unpack it with gunzip first");
    else
        return reader_open(path, error);
    return NULL;
}

bool import_recognizes(const char *path)
{
    struct head head;
    struct error ignored;
    if (!read_head(path, &head, &ignored))
        return false;
    bool matches = reader_matches(head.bytes, head.size);
    for (size_t i = 0; i < COUNT_OF(importers); i++)
        matches |= importers[i]->matches(head.bytes, head.size);
    return matches;
}

sqlite3 *import_open(const char *path, const char **format_name, struct error *error)
{
    sqlite3 *database = open_by_content(path, format_name, error);
    if (!database)
        error_set(error, "%s: %s", path, error->text);
    return database;
}
