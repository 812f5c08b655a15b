/* The entry for libFuzzer. With FUZZ_DATABASE, an input is changes to that database; with
 * FUZZ_BUILD_LOG, it is a build's output; otherwise it is a trace of any format. */
#include "tests/fuzz/analyse.h"
#include "tests/fuzz/cells.h"
#include "viewer-cli/import/build_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

static void read_build_log(const uint8_t *input, size_t size)
{
    build_log log = {0};
    FILE *file = size ? fmemopen((void *)input, size, "r") : NULL;
    if (!file)
        return;
    build_log_parse(&log, file);
    build_log_free(&log);
    fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    const char *seed = getenv("FUZZ_DATABASE");
    if (seed)
        cells_fuzz(seed, input, size);
    else if (getenv("FUZZ_BUILD_LOG"))
        read_build_log(input, size);
    else
        analyse_bytes(input, size);
    return 0;
}
