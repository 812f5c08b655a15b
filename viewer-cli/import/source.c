#include "viewer-cli/import/source.h"

#include "base/number.h"
#include "base/progress.h"
#include "base/unpacking.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum {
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
    *source = (struct source){.file = gzopen(path, "rbe"), .file_bytes = status.st_size};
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
    progress_show("reading", gzoffset(source->file), source->file_bytes);
    return unpacking_is_sane(source->file, error) ? max64(count, 0) : -1;
}

void source_close(struct source *source)
{
    gzclose(source->file);
    progress_clear();
}
