/* The interpreter is gone by the time that C's exit handlers run, so this registers one of
 * Python's. It uses only the stable ABI, and only where the interpreter calls it with the lock
 * held. */
#include "agent/python_ending.h"

#include "agent/libraries.h"
#include "agent/publish.h"

#include <dlfcn.h>

enum {
    TAKES_NO_ARGUMENTS = 4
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
    void *(*build)(const char *format, ...);
    void (*release)(void *object);
    void (*clear_error)(void);
} api;

/* The interpreter leaves an exception that nothing caught in sys.last_type. */
static void *publish_exception(void *self, void *arguments)
{
    (void)self, (void)arguments;
    void *type = api.from_sys("last_type");
    void *name = type ? api.attribute(type, "__name__") : NULL;
    const char *text = name ? api.text_of(name) : NULL;
    if (text)
        publish(&(struct record){.type = RECORD_ENDING, .text = text});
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
                  libraries_resolve(RTLD_DEFAULT, "Py_BuildValue", &api.build) &&
                  libraries_resolve(RTLD_DEFAULT, "Py_DecRef", &api.release) &&
                  libraries_resolve(RTLD_DEFAULT, "PyErr_Clear", &api.clear_error) &&
                  api.is_initialized() && api.add_pending_call(register_handler, NULL) == 0;
    dlerror();
}
