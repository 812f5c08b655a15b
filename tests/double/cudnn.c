/* cuDNN's logger. */
#include "tests/double/loggers.h"

#include <stdlib.h>

enum {
    SEVERITY_INFO = 3
};

static unsigned its_mask;
static cudnn_callback *its_callback;
static long messages;

int cudnnSetCallback(unsigned mask, void *data, cudnn_callback *callback)
{
    (void)data;
    its_mask = mask;
    its_callback = callback;
    return 0;
}

int cudnnGetCallback(unsigned *mask, void **data, cudnn_callback **callback)
{
    *mask = its_mask;
    *data = NULL;
    *callback = its_callback;
    return 0;
}

long library_log(const char *function, const char *text)
{
    (void)function;
    if (!(its_mask >> SEVERITY_INFO & 1) && !getenv("CUDNN_LOGLEVEL_DBG"))
        return messages;
    if (its_callback)
        its_callback(SEVERITY_INFO, NULL, NULL, text);
    else
        printf("[cuDNN] %s\n", text);
    return ++messages;
}

long library_call(void (*run)(void))
{
    run();
    return messages;
}
