/* cuBLASLt has a level, a mask, a callback and a file, and no call that reads any of them. So the
 * agent finds them in the library's memory, and leaves a logger alone that it does not recognize.
 *
 * Each line goes to the callback and then to the file, which is stdout at first. The agent's file
 * drops the lines that the agent asked for, and passes on those that the program asks for later. */
#include "agent/libraries.h"
#include "agent/logger.h"
#include "agent/peek.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MASK_TRACE = 2,
    OUR_MASK = MASK_TRACE | 1 << 30, /* the spare bit tells it from the program's */
    SEARCHED_WORDS = 2048,
    NAME_AFTER_SETTINGS = 16,
};

typedef void callback(int level, const char *function, const char *message);

/* Two static objects, each after the flag that says whether it has been constructed. This is how
 * versions 12.4, 12.9 and 13.1 lay them out. */
struct objects {
    uint64_t has_output;
    char output_lock[40];
    FILE *file;
    uint64_t owns_file;
    uint64_t has_logger;
    callback *function; /* this and the next two are a std::function */
    uint64_t spare;
    uint64_t has_function;
};

/* Where the settings begin, from `function`. The later versions have a second callback. */
static const size_t settings_offsets[] = {32, 64};

struct settings {
    int32_t level, mask;
};

static struct {
    int (*set_callback)(callback *function);
    int (*set_file)(FILE *file);
    int (*set_mask)(int mask);
    size_t (*get_version)(void);
    struct objects *objects;
    const struct settings *settings;
    FILE *sink;
    logger_listener *_Atomic listener;
    FILE *_Atomic diverted; /* the program's file, while the sink stands in for it */
} lt;

static void on_line(int level, const char *function, const char *message);

static bool find_in(uintptr_t zeroed)
{
    static const char name[] = "cublasLt";
    struct peek peek = {.block = 0};
    for (size_t i = 0; i < SEARCHED_WORDS; i++) {
        uintptr_t at = zeroed + i * sizeof at;
        uintptr_t text = peek_pointer(&peek, at, 0);
        char found[sizeof name];
        if (text % sizeof at || !text || peek_some(text, found, sizeof found) != sizeof found ||
            memcmp(found, name, sizeof name) != 0)
            continue;
        for (size_t j = 0; j < sizeof settings_offsets / sizeof *settings_offsets; j++) {
            uintptr_t settings = at - NAME_AFTER_SETTINGS;
            uintptr_t start = settings - settings_offsets[j] - offsetof(struct objects, function);
            if (peek_pointer(&peek, start, offsetof(struct objects, has_logger)) != 1)
                continue;
            lt.objects = (struct objects *)start;            /* NOLINT(performance-no-int-to-ptr) */
            lt.settings = (const struct settings *)settings; /* NOLINT(performance-no-int-to-ptr) */
            return true;
        }
    }
    return false;
}

static struct settings read_settings(void)
{
    struct settings settings;
    return peek_into(&settings, lt.settings) ? settings : (struct settings){0};
}

static bool are_ours(struct settings settings)
{
    return !settings.level && settings.mask == OUR_MASK;
}

static bool are_off(struct settings settings)
{
    return !settings.level && !settings.mask;
}

static bool has_our_outputs(struct objects *objects)
{
    return peek_into(objects, lt.objects) && objects->has_function &&
           objects->function == on_line && objects->file == lt.sink;
}

static void end_diversion(void)
{
    FILE *file = atomic_exchange(&lt.diverted, NULL);
    if (file)
        lt.objects->file = file;
}

/* A program that sets a callback and no level has not asked for the agent's lines. */
static ssize_t on_write(void *unused, const char *bytes, size_t size)
{
    (void)unused;
    int saved_errno = errno;
    struct settings settings = read_settings();
    struct objects objects;
    end_diversion();
    if (are_ours(settings) && !has_our_outputs(&objects)) {
        lt.set_mask(0);
    } else if (!are_ours(settings) && !are_off(settings)) {
        fwrite(bytes, 1, size, stdout);
        fflush(stdout);
    }
    errno = saved_errno;
    return (ssize_t)size;
}

/* Nor has one that sets a file and no level. The line is on its way there, and the library's own
 * call would close that file, so the sink takes its place directly until the line has arrived. */
static void on_line(int level, const char *function, const char *message)
{
    (void)level;
    struct objects objects = {0};
    logger_listener *listener = lt.listener;
    if (!listener || !are_ours(read_settings()))
        return;
    if (!has_our_outputs(&objects) && objects.file && objects.file != lt.sink) {
        lt.set_mask(0);
        lt.objects->file = lt.sink;
        lt.diverted = objects.file;
    } else if (function && message) {
        listener(function, message);
    }
}

static bool is_untouched(void)
{
    struct objects objects;
    return peek_into(&objects, lt.objects) && are_off(read_settings()) && !objects.has_function &&
           objects.has_output <= 1 && !objects.owns_file &&
           objects.file == (objects.has_output ? stdout : NULL);
}

static bool take(void *library, uintptr_t zeroed, logger_listener *listener)
{
    if (getenv("CUBLASLT_LOG_LEVEL") || getenv("CUBLASLT_LOG_MASK") ||
        getenv("CUBLASLT_LOG_FILE") ||
        !libraries_resolve(library, "cublasLtLoggerSetCallback", &lt.set_callback) ||
        !libraries_resolve(library, "cublasLtLoggerSetFile", &lt.set_file) ||
        !libraries_resolve(library, "cublasLtLoggerSetMask", &lt.set_mask) ||
        !libraries_resolve(library, "cublasLtGetVersion", &lt.get_version))
        return false;
    /* Any call constructs the logger, but would show in the log of a program that has one. */
    if (!find_in(zeroed) && (!lt.get_version() || !find_in(zeroed)))
        return false;
    if (!is_untouched() ||
        !(lt.sink = fopencookie(NULL, "w", (cookie_io_functions_t){.write = on_write})))
        return false;
    setvbuf(lt.sink, NULL, _IONBF, 0);
    lt.listener = listener;
    struct objects objects;
    return lt.set_file(lt.sink) == 0 && lt.set_callback(on_line) == 0 && has_our_outputs(&objects);
}

static bool set(bool is_on)
{
    struct settings settings = read_settings();
    struct objects objects;
    if (!are_ours(settings) && !are_off(settings))
        return false;
    bool is_free = has_our_outputs(&objects) && !lt.diverted;
    if (are_ours(settings) != (is_on && is_free))
        lt.set_mask(is_on && is_free ? OUR_MASK : 0);
    return is_free;
}

const struct logger cublas_logger = {
    .family = "libcublasLt", .files = {"libcublasLt"}, .take = take, .set = set};
