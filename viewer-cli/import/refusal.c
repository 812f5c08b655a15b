#include "viewer-cli/import/refusal.h"

#include "base/array.h"

#include <fnmatch.h>
#include <string.h>

enum {
    ANYWHERE = -1
};

static const char nsys_report[] =
    "an Nsight Systems report; convert it with \"nsys export -t sqlite\"";
static const char utf16[] = "UTF-16 text; convert it with \"iconv -f UTF-16 -t UTF-8\"";
static const char xplane[] =
    "an XPlane profile of JAX or TensorFlow; open the .trace.json.gz that JAX writes beside it";
static const char rocprof[] =
    "a trace of AMD's rocprof, which ktrace does not read; record with torch.profiler, whose "
    "traces of AMD GPUs it does read";

/* The first that fits counts. */
static const struct {
    const char *advice;
    const char *name;
    const char *mark;
    int offset;        /* of the mark */
    const char *start; /* what else the file must begin with */
} kinds[] = {
    {.advice = "a tar archive; unpack it with \"tar xf\", and name the file or its folder",
     .name = NULL,
     .mark = "ustar",
     .offset = 257},
    {.advice = nsys_report, .name = "*.@(nsys-rep|qdrep)", .mark = "NVIDIA Tegra Profiler Report"},
    {.advice =
         "a raw Nsight Systems stream; convert it with QdstrmImporter or \"nsys import\", and that "
         "with \"nsys export -t sqlite\"",
     .name = "*.qdstrm",
     .mark = "U3w[END]NVIDIA"},
    {.advice = "an Nsight Compute report, which holds no timeline; record one with \"ktrace run -- "
               "./app\"",
     .name = "*.ncu-rep"},
    {"a Visual Profiler session, which holds no timeline; record a database with \"nvprof -o "
     "FILE\"",
     NULL, "<session", ANYWHERE, "<"},
    {.advice = utf16, .name = NULL, .mark = "\xff\xfe"},
    {.advice = utf16, .name = NULL, .mark = "\xfe\xff"},
    {.advice = "a zip archive; unpack it first", .name = NULL, .mark = "PK\x03\x04"},
    {.advice = "compressed with zstd; unpack it with \"zstd -d\"",
     .name = NULL,
     .mark = "\x28\xb5\x2f\xfd"},
    {.advice = "compressed with xz; unpack it with \"xz -d\"", .name = NULL, .mark = "\xfd\x37zXZ"},
    {.advice = "compressed with bzip2; unpack it with \"bzip2 -d\"", .name = NULL, .mark = "BZh"},
    {.advice = "compressed with gzip twice; unpack it once with \"gzip -d\"",
     .name = NULL,
     .mark = "\x1f\x8b"},
    {xplane, "*.xplane.pb", "\x12\x0e/host:metadata", ANYWHERE, "\n"},
    {xplane, NULL, "\x12\x09/host:CPU", ANYWHERE, "\n"},
    {xplane, NULL, "\x12\x0d/device:", ANYWHERE, "\n"},
    {.advice = "a Perfetto trace; open the JSON or the database that it was made from",
     .name = "*.@(pftrace|perfetto-trace)"},
    {rocprof, NULL, "\"rocprofiler-sdk-tool\"", ANYWHERE, "{"},
    {.advice = rocprof, .name = NULL, .mark = "\"BeginNs\"", .offset = ANYWHERE},
    {.advice = rocprof, .name = NULL, .mark = "\"Dispatch_Id\"", .offset = ANYWHERE},
};

const char *refusal_by_content(const char *head, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!kinds[i].mark || (kinds[i].start && *head != *kinds[i].start))
            continue;
        size_t length = strlen(kinds[i].mark);
        size_t offset = (size_t)kinds[i].offset;
        if (kinds[i].offset == ANYWHERE
                ? memmem(head, size, kinds[i].mark, length) != NULL
                : offset + length <= size && memcmp(head + offset, kinds[i].mark, length) == 0)
            return kinds[i].advice;
    }
    return NULL;
}

const char *refusal_by_name(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].name && fnmatch(kinds[i].name, path, FNM_EXTMATCH) == 0)
            return kinds[i].advice;
    return NULL;
}

const char *refusal_of_database(sqlite3 *database)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database, "SELECT 1 FROM sqlite_master WHERE name GLOB 'rocpd_*'", -1,
                       &query, NULL);
    bool is_rocprof = sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    return is_rocprof ? rocprof : NULL;
}
