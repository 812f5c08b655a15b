#include "viewer-cli/commands/recorder.h"

#include "transport/launch.h"
#include "viewer-cli/commands/options.h"
#include "viewer-cli/render/phrases/common.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define OWN_FILE "/proc/self/exe"
#define START_WAIT_NS (15 * SECOND_NS)
#define FINISH_WAIT_NS (60 * SECOND_NS)

bool recorder_export_options(struct invocation *invocation)
{
    static const struct {
        const char *option, *variable;
        bool is_length;
    } exported[] = {
        {.option = "output", .variable = "KAGENT_OUTPUT"},
        {.option = "records", .variable = "KAGENT_RECORDS"},
        {.option = "start", .variable = "KAGENT_START"},
        {"delay", "KAGENT_DELAY", true},
        {"duration", "KAGENT_DURATION", true},
        {"keep-last", "KAGENT_KEEP_LAST", true},
        {"every", "KAGENT_EVERY", true},
        {.option = "graphs", .variable = "KAGENT_GRAPHS"},
    };
    for (size_t i = 0; i < COUNT_OF(exported); i++) {
        const char *value = option_value(invocation, exported[i].option);
        int64_t ns;
        if (value && !*value)
            return fail(&invocation->error, "--%s needs a value", exported[i].option);
        if (exported[i].is_length && !option_length(invocation, exported[i].option, &ns))
            return false;
        if (value)
            setenv(exported[i].variable, value, 1);
    }
    if (option_value(invocation, "stalls"))
        setenv(PLAN_STALLS_VARIABLE, "1", 1);
    if (option_value(invocation, "memory"))
        setenv(PLAN_MEMORY_VARIABLE, "1", 1);
    struct plan plan;
    return plan_read(&plan, &invocation->error);
}

bool recorder_find_part(const char *name, const char *folder, char *path, struct error *error)
{
    return launch_find_part(OWN_FILE, name, folder, path, error);
}

char *recorder_absolute(const char *path, bool is_pattern)
{
    char here[PATH_MAX];
    if (*path == '/' || !getcwd(here, sizeof here))
        return text_copy(path);
    char *absolute = memory_zeroed(2 * strlen(here) + strlen(path) + 2, 1);
    char *end = absolute;
    for (const char *at = here; *at; at++)
        end = mempcpy(end, *at == '%' ? "%%" : at, *at == '%' && is_pattern ? 2 : 1);
    stpcpy(stpcpy(end, "/"), path);
    return absolute;
}

struct ring *recorder_open_trace(enum ring_role role, const char *output,
                                 char terms[PLAN_TERMS_BYTES], struct error *error)
{
    struct plan plan;
    if (!plan_read(&plan, error))
        return NULL;
    plan_terms(&plan, terms);
    int descriptor;
    struct ring *ring = ring_create(role, RECORD_ALIGNMENT, &descriptor, error);
    if (!ring)
        return NULL;
    pthread_mutex_lock(&ring->producer_alive);
    bool ok = launch_collector(OWN_FILE, output, terms, descriptor, error) &&
              launch_await(ring, RING_DRAINING, START_WAIT_NS, error);
    close(descriptor);
    if (!ok)
        pthread_mutex_unlock(&ring->producer_alive);
    return ok ? ring : NULL;
}

bool recorder_close_trace(struct ring *ring, bool speaks)
{
    struct error error;
    atomic_store(&ring->finished, 1);
    bool is_done = launch_await(ring, RING_DONE, FINISH_WAIT_NS, &error);
    if (speaks)
        render_error(is_done ? ring->message : error.text, false);
    return is_done;
}
