#include "viewer-cli/import/import.h"

#include "base/outfile.h"
#include "base/progress.h"
#include "schema/reader.h"
#include "viewer-cli/import/refusal.h"
#include "viewer-cli/import/source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const struct importer *const importers[] = {
    &record_stream_importer, &xla_importer, &kineto_importer, &nsys_importer, &nvprof_importer};

enum {
    CHUNK_BYTES = 1 << 20
};

struct head {
    char bytes[4096];
    size_t size;
    bool is_gzipped;
};

static bool read_head(const char *path, struct head *head, struct error *error)
{
    struct source source;
    if (!source_open(&source, path, error))
        return false;
    head->size = (size_t)source_read(&source, head->bytes, sizeof head->bytes - 1, error);
    head->bytes[head->size] = '\0';
    head->is_gzipped = !gzdirect(source.file);
    source_close(&source);
    return head->size || fail(error, "the file is damaged or empty: nothing can be read from it");
}

static const struct importer *importer_for(const struct head *head)
{
    for (size_t i = 0; i < COUNT_OF(importers); i++)
        if (importers[i]->matches && importers[i]->matches(head->bytes, head->size))
            return importers[i];
    return NULL;
}

static sqlite3 *run_importer(const struct importer *importer, const char *path, sqlite3 *foreign,
                             struct error *error)
{
    /* The empty name makes a private file that spills to disk only when it grows large. */
    sqlite3 *database = NULL;
    if (sqlite3_open_v2("", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        memory_require(NULL);
    struct writer *writer = writer_create(database, NULL);
    struct error write_error;
    bool ok = foreign ? importer->read_database(foreign, writer, error)
                      : importer->read(path, writer, error);
    progress_clear();
    if (!writer_close(writer, &write_error) && ok)
        ok = fail(error, "cannot write a temporary copy: %s; set TMPDIR", write_error.text);
    if (!ok) {
        sqlite3_close(database);
        return NULL;
    }
    sqlite3_exec(database, "PRAGMA query_only = ON", NULL, NULL, NULL);
    return database;
}

static bool unpack(const char *path, int descriptor, struct error *error)
{
    struct source source;
    if (!source_open(&source, path, error))
        return false;
    char *chunk = memory_zeroed(CHUNK_BYTES, 1);
    int64_t size;
    bool ok = true;
    while (ok && (size = source_read(&source, chunk, CHUNK_BYTES, error)))
        ok = size > 0 && (write(descriptor, chunk, (size_t)size) == size ||
                          fail(error, "no room to unpack it; set TMPDIR"));
    free(chunk);
    source_close(&source);
    return ok && (!source.breaks_off ||
                  fail(error, "the compressed database is damaged or cut short; copy it again"));
}

/* The copy has no name once SQLite has it open, so nothing is left behind. */
static sqlite3 *open_gzipped_database(const char *path, struct error *error)
{
    char *copy;
    int descriptor = outfile_scratch(&copy, error);
    sqlite3 *database = NULL;
    if (descriptor >= 0) {
        database = reader_open_copy(copy, error);
        unlink(copy);
        if (database &&
            !(unpack(path, descriptor, error) && reader_begin_copy(database, descriptor, error))) {
            sqlite3_close(database);
            database = NULL;
        }
        close(descriptor);
    }
    free(copy);
    return database;
}

static sqlite3 *open_database(const char *path, bool is_gzipped, const char **format_name,
                              struct error *error)
{
    sqlite3 *database =
        is_gzipped ? open_gzipped_database(path, error) : reader_open_database(path, error);
    sqlite3 *result = NULL;
    const struct importer *importer = NULL;
    for (size_t i = 0; database && !importer && !reader_owns(database) && i < COUNT_OF(importers);
         i++)
        if (importers[i]->table &&
            sqlite3_table_column_metadata(database, NULL, importers[i]->table, NULL, NULL, NULL,
                                          NULL, NULL, NULL) == SQLITE_OK)
            importer = importers[i];
    *format_name = importer ? importer->name : "ktrace";
    const char *refusal = database && !importer ? refusal_of_database(database) : NULL;
    if (importer)
        result = run_importer(importer, path, database, error);
    else if (refusal)
        error_set(error, "%s", refusal);
    else if (database && reader_check(database, error))
        return database;
    sqlite3_close(database);
    return result;
}

/* A name counts only where the content tells nothing. */
static const char *refusal_of(const char *path, const struct head *head)
{
    if (reader_matches(head->bytes, head->size) ||
        record_stream_importer.matches(head->bytes, head->size))
        return NULL;
    const char *refusal = refusal_by_content(head->bytes, head->size);
    return refusal || importer_for(head) ? refusal : refusal_by_name(path);
}

const char *import_refusal(const char *path)
{
    struct head head;
    return read_head(path, &head, &(struct error){0}) ? refusal_of(path, &head) : NULL;
}

static sqlite3 *open_by_content(const char *path, const char **format_name, struct error *error)
{
    struct head head;
    if (!read_head(path, &head, error))
        return NULL;
    const char *refusal = refusal_of(path, &head);
    const struct importer *importer = refusal ? NULL : importer_for(&head);
    if (importer) {
        *format_name = importer->name;
        return run_importer(importer, path, NULL, error);
    }
    if (reader_matches(head.bytes, head.size))
        return open_database(path, head.is_gzipped, format_name, error);
    error_set(error, "%s",
              refusal ? refusal
                      : "not a ktrace trace, nor one of PyTorch, JAX, Nsight Systems or nvprof; "
                        "record one with \"ktrace run -- ./app\"");
    return NULL;
}

bool import_recognizes(const char *path)
{
    struct head head;
    struct error ignored;
    if (!read_head(path, &head, &ignored))
        return false;
    /* A folder of traces often holds other JSON too. */
    const struct importer *importer = importer_for(&head);
    return importer == &kineto_importer
               ? strstr(head.bytes, "\"traceEvents\"") || strstr(head.bytes, "\"schemaVersion\"") ||
                     strstr(head.bytes, "\"deviceProperties\"") || strstr(head.bytes, "\"ph\"")
               : importer || reader_matches(head.bytes, head.size);
}

sqlite3 *import_open(const char *path, const char **format_name, struct error *error)
{
    sqlite3 *database = open_by_content(path, format_name, error);
    if (!database)
        error_set(error, "%s: %s", path, error->text);
    return database;
}

static bool copy_pages(sqlite3 *database, const char *path, struct error *error)
{
    sqlite3 *copy = NULL;
    bool ok = sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE, "unix-none") == SQLITE_OK &&
              sqlite3_exec(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL,
                           NULL) == SQLITE_OK;
    unlink(path);
    sqlite3_backup *backup = ok ? sqlite3_backup_init(copy, "main", database, "main") : NULL;
    ok = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
    sqlite3_backup_finish(backup);
    if (!ok)
        error_set(error, "cannot write a temporary copy: %s; set TMPDIR", sqlite3_errmsg(copy));
    sqlite3_close(copy);
    return ok;
}

bool import_save(sqlite3 *database, FILE *file, struct error *error)
{
    char *path;
    int descriptor = outfile_scratch(&path, error);
    bool ok = descriptor >= 0 && copy_pages(database, path, error);
    char *chunk = memory_zeroed(CHUNK_BYTES, 1);
    for (ssize_t size; ok && (size = read(descriptor, chunk, CHUNK_BYTES));)
        ok = (size > 0 && fwrite(chunk, (size_t)size, 1, file) == 1) ||
             fail(error, "cannot write the trace: %s", strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    free(chunk);
    free(path);
    return ok;
}
