#include "schema/record_stream.h"

#include "base/memory.h"
#include "base/unpacking.h"
#include "schema/codec.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

struct stream_header {
    char magic[12];
    uint32_t version;
};

static const struct stream_header current_header = {"ktrace-recs", RECORD_VERSION};

struct record_sink {
    gzFile file;
    uint32_t source;
    bool failed;
    char payload[RECORD_MAX_SIZE];
};

bool record_stream_matches(const void *head, size_t size)
{
    return size >= sizeof current_header &&
           memcmp(head, current_header.magic, sizeof current_header.magic) == 0;
}

static void write_bytes(struct record_sink *sink, const void *bytes, size_t size)
{
    sink->failed |= gzwrite(sink->file, bytes, (unsigned)size) != (int)size;
}

struct record_sink *record_sink_create(const char *path, struct error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        error_set(error, "cannot create %s: %s", path, strerror(errno));
        return NULL;
    }
    struct record_sink *sink = memory_zeroed(1, sizeof *sink);
    sink->file = memory_require(gzdopen(descriptor, "wb"));
    write_bytes(sink, &current_header, sizeof current_header);
    return sink;
}

static void write_record(struct record_sink *sink, const struct record *record)
{
    struct record_header header = record_measure(record);
    size_t payload_size = header.size - sizeof header;
    memset(sink->payload, 0, payload_size);
    record_encode(record, header, sink->payload);
    write_bytes(sink, &header, sizeof header);
    write_bytes(sink, sink->payload, payload_size);
}

void record_sink_add(struct record_sink *sink, uint32_t source, const struct record *record)
{
    if (source != sink->source)
        write_record(sink,
                     &(struct record){.type = RECORD_SOURCE, .as.source = {.source = source}});
    sink->source = source;
    write_record(sink, record);
}

bool record_sink_close(struct record_sink *sink)
{
    bool ok = gzclose(sink->file) == Z_OK && !sink->failed;
    free(sink);
    return ok;
}

static bool visit_records(gzFile file, record_visitor *visit, void *context, struct error *error)
{
    char *payload = memory_zeroed(RECORD_MAX_SIZE, 1);
    uint32_t source = 0;
    struct record_header header;
    struct record record;
    int got = 0;
    bool ok = true;
    for (uint32_t count = 1;; count++) {
        ok = count % 256 != 0 || unpacking_is_sane(file, error);
        if (!ok)
            break;
        got = gzread(file, &header, sizeof header);
        if (got != sizeof header || !record_header_is_valid(header))
            break;
        unsigned payload_size = header.size - (unsigned)sizeof header;
        if (gzread(file, payload, payload_size) != (int)payload_size ||
            !record_decode(header, payload, &record))
            break;
        if (record.type == RECORD_SOURCE)
            source = record.as.source.source;
        else
            visit(context, source, &record);
    }
    int status;
    gzerror(file, &status);
    if (got != 0 || status != Z_OK)
        visit(context, source,
              &(struct record){.type = RECORD_HEALTH,
                               .as.health = {.kind = HEALTH_DAMAGED},
                               .text = "the record stream breaks off"});
    free(payload);
    return ok;
}

bool record_stream_read(const char *path, record_visitor *visit, void *context, struct error *error)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return fail(error, "%s", strerror(errno));
    struct stream_header header;
    bool ok = true;
    if (gzread(file, &header, sizeof header) != sizeof header ||
        !record_stream_matches(&header, sizeof header))
        ok = fail(error, "not a record stream");
    else if (header.version > RECORD_VERSION)
        ok = fail(error,
                  "record stream version %u is newer than this ktrace, which reads %d; "
                  "upgrade ktrace",
                  header.version, RECORD_VERSION);
    else
        ok = visit_records(file, visit, context, error);
    gzclose(file);
    return ok;
}
