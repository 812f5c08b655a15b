/* The interpreter is gone by the time that C's exit handlers run, so this registers one of
 * Python's. It uses only the stable ABI, and only where the interpreter calls it with the lock
 * held. */
#include "agent/python_ending.h"

#include "agent/libraries.h"
#include "agent/publish.h"
#include "agent/refusals.h"
#include "agent/seen.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

enum {
    TAKES_NO_ARGUMENTS = 4,
    MOST_FRAMES = 1000,
};

static struct {
    int (*is_initialized)(void);
    int (*add_pending_call)(int (*run)(void *), void *argument);
    void *(*import)(const char *name);
    void *(*new_function)(const void *definition, void *self, void *module);
    void *(*call_method)(void *object, const char *name, const char *format, ...);
    void *(*from_sys)(const char *name);
    void *(*attribute)(void *object, const char *name);
    const char *(*text_of)(void *string);
    void *(*to_string)(void *object);
    long (*number_of)(void *number);
    void *(*build)(const char *format, ...);
    void (*release)(void *object);
    void (*clear_error)(void);
} api;

/* Returns a new reference, or NULL. The object may be NULL too. */
static void *attribute_of(void *object, const char *name)
{
    void *value = object ? api.attribute(object, name) : NULL;
    api.clear_error();
    return value;
}

/* Returns the frame's key, or 0 past the traceback's end. */
static uint64_t publish_frame(void *traceback, uint64_t parent)
{
    void *line = attribute_of(traceback, "tb_lineno");
    void *frame = attribute_of(traceback, "tb_frame");
    void *code = attribute_of(frame, "f_code");
    void *name = attribute_of(code, "co_name");
    void *file = attribute_of(code, "co_filename");
    const char *name_text = line && name && file ? api.text_of(name) : NULL;
    const char *file_text = name_text ? api.text_of(file) : NULL;
    uint64_t key = file_text ? seen_mix(parent, RECORD_REFUSAL) : 0;
    if (key) {
        char text[PATH_MAX];
        long number = api.number_of(line);
        snprintf(text, sizeof text, "P\t%ld\t%s\t\t%s", number, name_text, file_text);
        publish(&(struct record){.type = RECORD_RAW_FRAME,
                                 .as.raw_frame = {.key = key, .parent = parent},
                                 .text = number > 0 ? text : ""});
    }
    api.clear_error();
    api.release(file);
    api.release(name);
    api.release(code);
    api.release(frame);
    api.release(line);
    return key;
}

/* Returns the number of the stack, or 0. */
static uint64_t publish_traceback(void *exception)
{
    uint64_t stack = 0;
    uint64_t key;
    void *traceback = attribute_of(exception, "__traceback__");
    for (int depth = 0; depth < MOST_FRAMES && (key = publish_frame(traceback, stack)); depth++) {
        void *next = attribute_of(traceback, "tb_next");
        api.release(traceback);
        traceback = next;
        stack = key;
    }
    api.release(traceback);
    if (stack)
        publish(&(struct record){.type = RECORD_STACK, .as.site = {.stack = stack}});
    return stack;
}

/* A framework can refuse memory by its own count, with no call of the driver. */
static void publish_refusal(void *exception)
{
    void *message = exception ? api.to_string(exception) : NULL;
    const char *text = message ? api.text_of(message) : NULL;
    struct record record = {.type = RECORD_REFUSAL};
    if (text && refusals_read(text, &record.as.refusal)) {
        record.as.refusal.stack = publish_traceback(exception);
        publish(&record);
    }
    api.release(message);
}

/* The interpreter leaves an exception that nothing caught in sys.last_type. */
static void *publish_exception(void *self, void *arguments)
{
    (void)self, (void)arguments;
    void *type = api.from_sys("last_type");
    void *name = type ? api.attribute(type, "__name__") : NULL;
    const char *text = name ? api.text_of(name) : NULL;
    if (text)
        publish(&(struct record){.type = RECORD_ENDING, .text = text});
    if (text && refusals_may_be(text))
        publish_refusal(api.from_sys("last_value"));
    api.release(name);
    api.clear_error();
    return api.build("");
}

static int register_handler(void *unused)
{
    (void)unused;
    static const struct {
        const char *name;
        void *(*run)(void *self, void *arguments);
        int flags;
        const char *help;
    } definition = {.name = "ktrace", .run = publish_exception, .flags = TAKES_NO_ARGUMENTS};
    void *module = api.import("atexit");
    void *handler = module ? api.new_function(&definition, NULL, NULL) : NULL;
    if (handler)
        api.release(api.call_method(module, "register", "O", handler));
    api.release(handler);
    api.release(module);
    api.clear_error();
    return 0;
}

void python_ending_watch(void)
{
    static bool is_watching;
    if (is_watching)
        return;
    is_watching = libraries_resolve(RTLD_DEFAULT, "Py_IsInitialized", &api.is_initialized) &&
                  libraries_resolve(RTLD_DEFAULT, "Py_AddPendingCall", &api.add_pending_call) &&
                  libraries_resolve(RTLD_DEFAULT, "PyImport_ImportModule", &api.import) &&
                  libraries_resolve(RTLD_DEFAULT, "PyCFunction_NewEx", &api.new_function) &&
                  libraries_resolve(RTLD_DEFAULT, "PyObject_CallMethod", &api.call_method) &&
                  libraries_resolve(RTLD_DEFAULT, "PySys_GetObject", &api.from_sys) &&
                  libraries_resolve(RTLD_DEFAULT, "PyObject_GetAttrString", &api.attribute) &&
                  libraries_resolve(RTLD_DEFAULT, "PyUnicode_AsUTF8", &api.text_of) &&
                  libraries_resolve(RTLD_DEFAULT, "PyObject_Str", &api.to_string) &&
                  libraries_resolve(RTLD_DEFAULT, "PyLong_AsLong", &api.number_of) &&
                  libraries_resolve(RTLD_DEFAULT, "Py_BuildValue", &api.build) &&
                  libraries_resolve(RTLD_DEFAULT, "Py_DecRef", &api.release) &&
                  libraries_resolve(RTLD_DEFAULT, "PyErr_Clear", &api.clear_error) &&
                  api.is_initialized() && api.add_pending_call(register_handler, NULL) == 0;
    dlerror();
}
