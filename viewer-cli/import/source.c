#include "viewer-cli/import/source.h"

#include "base/progress.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define ALWAYS_ALLOWED_BYTES (INT64_C(256) << 20)

enum {
    MOST_EXPANSION = 500, /* real traces unpack to 5 to 40 times their size */
    BUFFER_BYTES = 128 << 10,
};

bool source_open(struct source *source, const char *path, struct error *error)
{
    struct stat status;
    *source = (struct source){0};
    if (stat(path, &status) != 0)
        return fail(error, "%s%s", strerror(errno),
                    errno == ENOENT ? "; record a trace with \"ktrace run -- ./app\"" : "");
    if (!S_ISREG(status.st_mode))
        return fail(error, S_ISDIR(status.st_mode) ? "a folder, not a trace; name a file in it"
                                                   : "not a regular file; save the trace to one");
    if (status.st_size == 0)
        return fail(error, "the file is empty; record it again");
    *source = (struct source){gzopen(path, "rbe"), status.st_size};
    if (!source->file)
        return fail(error, "%s", strerror(errno));
    gzbuffer(source->file, BUFFER_BYTES);
    return true;
}

int64_t source_read(struct source *source, void *bytes, size_t size, struct error *error)
{
    int count = gzread(source->file, bytes, (unsigned)size);
    int status;
    gzerror(source->file, &status);
    source->breaks_off |= status != Z_OK;
    source->given_bytes += count > 0 ? count : 0;
    int64_t taken_bytes = gzoffset(source->file);
    progress_show("reading", taken_bytes, source->file_bytes);
    if (source->given_bytes <= ALWAYS_ALLOWED_BYTES ||
        source->given_bytes / MOST_EXPANSION <= taken_bytes)
        return count > 0 ? count : 0;
    error_set(error,
              "it unpacks to over %d times its size, which no real trace does; if you trust it, "
              "gunzip it first",
              MOST_EXPANSION);
    return -1;
}

void source_close(struct source *source)
{
    gzclose(source->file);
    progress_clear();
}
