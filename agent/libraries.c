#include "agent/libraries.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    OLDEST_MAJOR = 12,
    NEWEST_MAJOR = 13,
};

struct cupti_library cupti;
struct driver_library driver;

struct loaded_search {
    const char *prefix;
    char path[PATH_MAX];
};

static int match_loaded(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct loaded_search *search = context;
    const char *slash = strrchr(library->dlpi_name, '/');
    if (!slash || strncmp(slash + 1, search->prefix, strlen(search->prefix)) != 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
    return 1;
}

static void *open_already_loaded(void)
{
    struct loaded_search search = {.prefix = "libcupti.so"};
    if (!dl_iterate_phdr(match_loaded, &search))
        return NULL;
    return dlopen(search.path, RTLD_NOW | RTLD_NOLOAD);
}

/* A CUPTI newer than the driver cannot work, while an older one usually does. */
static void *open_in(const char *root, const char *folder)
{
    int newest = driver.version ? driver.version / 1000 : NEWEST_MAJOR;
    void *library = NULL;
    for (int major = newest; !library && major >= OLDEST_MAJOR; major--) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%slibcupti.so.%d", root, folder, major) < PATH_MAX)
            library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    return library;
}

static void *open_beside_cuda_libraries(void)
{
    static const char *const neighbours[] = {"libcudart.so", "libcublas.so", "libnvrtc.so"};
    static const char *const folders[] = {"/", "/../../cuda_cupti/lib/", "/../extras/CUPTI/lib64/"};
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof neighbours / sizeof *neighbours; i++) {
        struct loaded_search search = {.prefix = neighbours[i]};
        if (!dl_iterate_phdr(match_loaded, &search))
            continue;
        *strrchr(search.path, '/') = '\0';
        for (size_t j = 0; !library && j < sizeof folders / sizeof *folders; j++)
            library = open_in(search.path, folders[j]);
    }
    return library;
}

static void *open_from_toolkit(void)
{
    const char *const roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda",
                                 "/opt/cuda", KTRACE_TOOLKIT_ROOT};
    static const char *const folders[] = {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"};
    void *library = open_in("", "");
    for (size_t i = 0; !library && i < sizeof roots / sizeof *roots; i++)
        for (size_t j = 0; roots[i] && !library && j < sizeof folders / sizeof *folders; j++)
            library = open_in(roots[i], folders[j]);
    return library;
}

static void *open_cupti(struct error *error)
{
    const char *chosen = getenv("KAGENT_CUPTI");
    if (chosen && *chosen) {
        void *library = dlopen(chosen, RTLD_NOW | RTLD_LOCAL);
        if (!library)
            error_set(error, "cannot load CUPTI from KAGENT_CUPTI: %s", dlerror());
        return library;
    }
    void *library = open_already_loaded();
    if (!library)
        library = open_beside_cuda_libraries();
    if (!library)
        library = open_from_toolkit();
    if (!library)
        error_set(error, "found no CUPTI for this driver (libcupti.so.12 or later); install the "
                         "CUDA toolkit's, or give its path in KAGENT_CUPTI");
    return library;
}

bool libraries_resolve(void *library, const char *name, void *function_pointer)
{
    void *symbol = dlsym(library, name);
    memcpy(function_pointer, &symbol, sizeof symbol);
    return symbol != NULL;
}

static void load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        return;
    __typeof__(cuDriverGetVersion) *get_version;
    if (libraries_resolve(library, "cuDriverGetVersion", &get_version))
        get_version(&driver.version);
    libraries_resolve(library, "cuDeviceGetAttribute", &driver.get_attribute);
    libraries_resolve(library, "cuDeviceGetName", &driver.get_name);
    libraries_resolve(library, "cuDeviceGetUuid_v2", &driver.get_uuid);
    libraries_resolve(library, "cuDeviceTotalMem_v2", &driver.get_memory);
    libraries_resolve(library, "cuFuncGetAttribute", &driver.get_function_attribute);
    libraries_resolve(library, "cuKernelGetAttribute", &driver.get_kernel_attribute);
    libraries_resolve(library, "cuDeviceGetCount", &driver.get_count);
    libraries_resolve(library, "cuDevicePrimaryCtxGetState", &driver.get_context_state);
    libraries_resolve(library, "cuStreamGetCtx", &driver.get_stream_context);
    libraries_resolve(library, "cuCtxFromGreenCtx", &driver.get_green_context);
    libraries_resolve(library, "cuPointerGetAttributes", &driver.get_pointer_attributes);
    libraries_resolve(library, "cuMemPoolGetAttribute", &driver.get_pool_attribute);
    libraries_resolve(library, "cuDeviceGetGraphMemAttribute", &driver.get_graph_memory);
    libraries_resolve(library, "cuThreadExchangeStreamCaptureMode", &driver.exchange_capture_mode);
    libraries_resolve(library, "cuFuncGetParamInfo", &driver.get_parameter[0]);
    libraries_resolve(library, "cuKernelGetParamInfo", &driver.get_parameter[1]);
    libraries_resolve(library, "cuGraphGetNodes", &driver.get_nodes);
    libraries_resolve(library, "cuGraphNodeGetType", &driver.get_node_type);
    libraries_resolve(library, "cuGraphKernelNodeGetParams_v2", &driver.get_kernel_node);
    libraries_resolve(library, "cuGraphMemcpyNodeGetParams", &driver.get_copy_node);
    libraries_resolve(library, "cuGraphMemsetNodeGetParams", &driver.get_fill_node);
    libraries_resolve(library, "cuFuncGetName", &driver.get_symbol[0]);
    libraries_resolve(library, "cuKernelGetName", &driver.get_symbol[1]);
}

bool libraries_load(struct error *error)
{
    if (cupti.version)
        return true;
    load_driver();
    void *library = open_cupti(error);
    const char *missing = NULL;
#define RESOLVE(name) \
    missing = libraries_resolve(library, "cupti" #name, &cupti.name) ? missing : #name;
    if (library) {
        CUPTI_SAMPLING_FUNCTIONS(RESOLVE)
        cupti.can_sample = !missing;
        missing = NULL;
        CUPTI_FUNCTIONS(RESOLVE)
        libraries_resolve(library, "cuptiGetGraphExecId", &cupti.GetGraphExecId);
    }
#undef RESOLVE
    dlerror(); /* the program's next dlerror() should not report our searches */
    if (missing)
        return fail(error, "this CUPTI is too old: it lacks cupti%s", missing);
    return library && cupti_check(cupti.GetVersion(&cupti.version), "cuptiGetVersion", error);
}

bool cupti_check(CUptiResult result, const char *what, struct error *error)
{
    if (result == CUPTI_SUCCESS)
        return true;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return fail(error, "another profiler or debugger is using CUPTI in this process");
    const char *text = "an unknown error";
    cupti.GetResultString(result, &text);
    return fail(error, "%s failed with %s", what, text);
}
