#include "schema/record_stream.h"

#include "viewer-cli/import/import.h"

static void add_record(void *writer, uint32_t source, const struct record *record)
{
    writer_add(writer, source, record);
}

static bool read_stream(const char *path, struct writer *writer, struct error *error)
{
    return record_stream_read(path, add_record, writer, error);
}

const struct importer record_stream_importer = {
    .name = "record stream", .matches = record_stream_matches, .read = read_stream};
