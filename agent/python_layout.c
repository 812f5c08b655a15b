#include "agent/python_layout.h"

#include "agent/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define NO PYTHON_ABSENT

/* clang-format off */
static const struct python_layout layouts[] = {
    {9,  false, 176, NO, 24, 24, 32, 104, 24, 88, 96,  104, 1,   32, 56, 2, NO, NO},
    {10, false, 176, NO, 24, 24, 32, 96,  24, 88, 96,  104, 2,   32, 56, 2, NO, NO},
    {11, false, 152, 56, 8,  48, 32, 56,  56, 96, 104, 120, 168, 32, 56, 2, NO, NO},
    {12, false, 136, 56, 0,  8,  0,  56,  52, 96, 104, 120, 176, 24, 40, 2, NO, NO},
    {13, false, 152, NO, 72, 8,  0,  56,  52, 96, 104, 120, 184, 24, 40, 2, 80, 576},
    {13, true,  152, NO, 72, 8,  0,  56,  52, 96, 104, 120, 184, 24, 40, 2, 80, 576},
    {14, false, 152, NO, 72, 8,  0,  56,  52, 96, 104, 120, 192, 24, 40, 2, 88, 656},
    {14, true,  152, NO, 72, 8,  0,  56,  52, 96, 104, 120, 200, 24, 40, 8, 88, 656},
    {15, false, 176, NO, 72, 8,  0,  56,  52, 96, 104, 120, 192, 24, 40, 2, 88, 760},
};
/* clang-format on */

struct python python;

static const struct python_layout *layout_of(const char *version, bool is_free_threaded)
{
    /* Builds that trace references lay objects out differently. */
    if (sizeof(void *) != 8 || strncmp(version, "3.", 2) != 0 ||
        dlsym(RTLD_DEFAULT, "_Py_NegativeRefcount"))
        return NULL;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor == strtol(version + 2, NULL, 10) &&
            layouts[i].is_free_threaded == is_free_threaded)
            return &layouts[i];
    return NULL;
}

static void find_runtime(void)
{
    void *runtime = dlsym(RTLD_DEFAULT, "_PyRuntime");
    void *(*get_interpreter)(void);
    uintptr_t (*get_threads)(void *interpreter);
    Dl_info library;
    const ElfW(Sym) *symbol = NULL;
    if (runtime && dladdr1(runtime, &library, (void **)&symbol, RTLD_DL_SYMENT) && symbol) {
        python.runtime = (uintptr_t)runtime;
        python.runtime_bytes = symbol->st_size;
    }
    if (libraries_resolve(RTLD_DEFAULT, "PyInterpreterState_Main", &get_interpreter) &&
        libraries_resolve(RTLD_DEFAULT, "PyInterpreterState_ThreadHead", &get_threads) &&
        python.is_initialized())
        python.first_thread = get_threads(get_interpreter());
}

/* The whole module, since an optimized build has its hot code in a segment of its own. */
static int find_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t address = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        start = address < start ? address : start;
        end = address + segment->p_memsz;
    }
    if ((uintptr_t)python.own_thread < start || (uintptr_t)python.own_thread >= end)
        return 0;
    python.module = start;
    python.module_bytes = end - start;
    return 1;
}

const char *python_find(void)
{
    const char *(*get_version)(void);
    if (python.layout)
        return NULL;
    python.code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type");
    python.string_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyUnicode_Type");
    bool is_there =
        python.code_type && python.string_type &&
        libraries_resolve(RTLD_DEFAULT, "Py_GetVersion", &get_version) &&
        libraries_resolve(RTLD_DEFAULT, "Py_IsInitialized", &python.is_initialized) &&
        libraries_resolve(RTLD_DEFAULT, "PyGILState_GetThisThreadState", &python.own_thread);
    bool is_free_threaded = dlsym(RTLD_DEFAULT, "_Py_DecRefShared");
    python.header_bytes = is_free_threaded ? 32 : 16;
    python.layout = is_there ? layout_of(get_version(), is_free_threaded) : NULL;
    if (python.layout) {
        find_runtime();
        dl_iterate_phdr(find_module, NULL);
    }
    dlerror();
    return is_there && !python.layout ? get_version() : NULL;
}
