/* cuBLASLt's logger, laid out in memory as that of version 13.1 is. */
#include "tests/double/loggers.h"

#include <stdint.h>
#include <stdlib.h>

enum {
    LEVEL_TRACE = 2,
    MASK_TRACE = 2,
};

static volatile struct {
    uint64_t has_output;
    char output_lock[40];
    FILE *file;
    uint64_t owns_file, has_logger;
    cublas_callback *callback;
    uint64_t spare, has_callback, rest_of_callbacks[5];
    int level, mask;
    uint64_t is_disabled;
    const char *name;
} logger;
static long messages;

static void construct(void)
{
    static _Alignas(8) const char name[] = "cublasLt";
    if (logger.has_logger)
        return;
    const char *level = getenv("CUBLASLT_LOG_LEVEL");
    logger.has_logger = 1;
    logger.name = name;
    logger.level = level ? (int)strtol(level, NULL, 10) : 0;
}

size_t cublasLtGetVersion(void)
{
    construct();
    return 130100;
}

int cublasLtLoggerSetCallback(cublas_callback *callback)
{
    construct();
    logger.callback = callback;
    logger.has_callback = callback != NULL;
    return 0;
}

int cublasLtLoggerSetFile(FILE *file)
{
    construct();
    logger.has_output = 1;
    logger.file = file;
    return 0;
}

int cublasLtLoggerSetLevel(int level)
{
    construct();
    logger.level = level;
    logger.mask = 0;
    return 0;
}

int cublasLtLoggerSetMask(int mask)
{
    construct();
    logger.level = 0;
    logger.mask = mask;
    return 0;
}

long library_log(const char *function, const char *text)
{
    construct();
    if (logger.level < LEVEL_TRACE && !(logger.mask & MASK_TRACE))
        return messages;
    if (logger.has_callback)
        logger.callback(LEVEL_TRACE, function, text);
    if (!logger.has_output)
        cublasLtLoggerSetFile(stdout);
    if (logger.file) {
        fprintf(logger.file, "[cublasLt] %s\n", function);
        fflush(logger.file);
    }
    return ++messages;
}

long library_call(void (*run)(void))
{
    run();
    return messages;
}
