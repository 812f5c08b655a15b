/* A library's logger, which the agent borrows only while the program has no use for it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum library {
    LIBRARY_CUBLAS,
    LIBRARY_CUDNN,
    LIBRARY_COUNT,
};

/* Called on the thread that called the library. `function` is NULL where the text names it. */
typedef void logger_listener(const char *function, const char *text);

/* The caller lets only one thread at a time in. */
struct logger {
    const char *family;   /* how the names of the library's files begin */
    const char *files[2]; /* likewise for the one that holds the logger, in each version */

    /* `zeroed` is the start of the file's zeroed data. Returns false if the logger is the
     * program's, or if that cannot be told. It stays off. */
    bool (*take)(void *library, uintptr_t zeroed, logger_listener *listener);

    /* Returns false, for good, once the program has set any of the logger's settings. */
    bool (*set)(bool is_on);
};

extern const struct logger cublas_logger, cudnn_logger;
