/* Plays a script of calls into cuBLASLt and cuDNN, as in tests/recordings/libraries.txt.gz. Each
 * library is loaded when the script first needs it. The lines of the standard input:
 *
 *     cublas FUNCTION LINE
 *     cudnn LINE|LINE|...
 *     launch CALLERS SYMBOL X,Y,Z X,Y,Z OFFSET:HEX...    `l` for cuBLASLt and `d` for cuDNN, or `-`
 *     level NUMBER, file PATH, callback, cudnn-callback  the program sets up a log of its own
 *     start, stop                                        cudaProfilerStart and cudaProfilerStop
 *     flush                                              CUPTI delivers its records
 *     count                                              prints how many messages each has logged
 */
#include "base/clock.h"
#include "tests/double/double.h"
#include "tests/double/loggers.h"
#include "tests/double/runtime.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <cupti.h>

enum {
    CUBLAS,
    CUDNN,
    MOST_KERNELS = 1024,
    MOST_PARAMETERS = 64,
    MOST_BYTES = 4096,
    STREAM = 13,
};

struct kernel {
    struct record function; /* first, since its address is the kernel's handle */
    size_t count, offsets[MOST_PARAMETERS], sizes[MOST_PARAMETERS];
};

static struct {
    struct kernel *kernel;
    const char *callers; /* those that are still to be entered */
    unsigned sizes[6];
    _Alignas(8) unsigned char bytes[MOST_BYTES];
} launch;

static void *function_of(int library, const char *name)
{
    static const char *const files[] = {"libcublasLt.so.13", "libcudnn_graph.so.9"};
    static void *handles[2];
    if (!handles[library]) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s", LIBRARY_FOLDER, files[library]);
        handles[library] = dlopen(path, RTLD_NOW);
    }
    return handles[library] ? dlsym(handles[library], name) : NULL;
}

#define CALL(library, name) (__extension__(__typeof__(name) *) function_of(library, #name))

/* As a library does when the program creates a handle. */
static void create_handle(int library)
{
    static bool has_handle[2];
    CUdeviceptr address = 0x7f0000000000 + (CUdeviceptr)library * MOST_BYTES;
    if (!has_handle[library] && function_of(library, "library_log"))
        cupti_make_call("cuMemAlloc_v2", &(cuMemAlloc_v2_params){&address, MOST_BYTES}, 0);
    has_handle[library] = true;
}

static bool find_parameter(const void *handle, size_t index, size_t *offset, size_t *size)
{
    const struct kernel *kernel = handle;
    if (index >= kernel->count)
        return false;
    *offset = kernel->offsets[index];
    *size = kernel->sizes[index];
    return true;
}

static void launch_kernel(void)
{
    if (*launch.callers == 'l' || *launch.callers == 'd') {
        CALL(*launch.callers++ == 'd', library_call)(launch_kernel);
        return;
    }
    void *arguments[MOST_PARAMETERS];
    for (size_t i = 0; i < launch.kernel->count; i++)
        arguments[i] = launch.bytes + launch.kernel->offsets[i];
    const char *symbol = launch.kernel->function.text;
    cuLaunchKernel_params call = {.f = (CUfunction)launch.kernel, .kernelParams = arguments};
    memcpy(&call.gridDimX, launch.sizes, sizeof launch.sizes);
    struct record_kernel kernel = {
        .op = {.correlation = cupti_make_launch("cuLaunchKernel", &call, symbol),
               .context = FIRST_CONTEXT,
               .stream = STREAM}};
    kernel.op.start_ns = clock_now_ns();
    kernel.op.end_ns = kernel.op.start_ns + 1;
    memcpy(kernel.grid, launch.sizes, sizeof kernel.grid);
    memcpy(kernel.block, launch.sizes + 3, sizeof kernel.block);
    cupti_add_activity(&(struct record){.type = RECORD_KERNEL, .as.kernel = kernel}, symbol);
}

/* cuDNN compiles several kernels under one name. */
static struct kernel *kernel_like(const struct kernel *read, const char *symbol)
{
    static struct kernel kernels[MOST_KERNELS];
    struct kernel *kernel = kernels;
    while (kernel->function.text && (strcmp(kernel->function.text, symbol) != 0 ||
                                     memcmp(kernel->sizes, read->sizes, sizeof read->sizes) != 0))
        kernel++;
    if (!kernel->function.text) {
        *kernel = *read;
        kernel->function = (struct record){.type = RECORD_FUNCTION, .text = strdup(symbol)};
    }
    return kernel;
}

static void play_launch(char *rest)
{
    launch.callers = strsep(&rest, " ");
    const char *symbol = strsep(&rest, " ");
    for (size_t i = 0; i < sizeof launch.sizes / sizeof *launch.sizes; i++)
        launch.sizes[i] = (unsigned)strtoul(strsep(&rest, ", "), NULL, 10);
    struct kernel read = {0};
    for (; rest; read.count++) {
        size_t offset = read.offsets[read.count] = strtoul(strsep(&rest, ":"), NULL, 10);
        const char *hex = strsep(&rest, " ");
        read.sizes[read.count] = strlen(hex) / 2;
        for (; *hex; hex += 2)
            launch.bytes[offset++] = (unsigned char)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    }
    launch.kernel = kernel_like(&read, symbol);
    launch_kernel();
}

static void play_cudnn(char *lines)
{
    for (char *at = lines; (at = strchr(at, '|'));)
        *at++ = '\0';
    create_handle(CUDNN);
    CALL(CUDNN, library_log)(NULL, lines);
}

static void on_cublas_line(int level, const char *function, const char *message)
{
    (void)level, (void)message;
    printf("[callback] %s\n", function);
}

static void on_cudnn_message(int severity, void *data, const void *debug, const char *message)
{
    (void)severity, (void)data, (void)debug;
    printf("[callback] %s\n", message);
}

static void do_nothing(void)
{
}

static void play(const char *verb, char *rest)
{
#define IS(word) (strcmp(verb, word) == 0)
    if (IS("cublas") && rest) {
        const char *function = strsep(&rest, " ");
        create_handle(CUBLAS);
        CALL(CUBLAS, library_log)(function, rest);
    } else if (IS("cudnn") && rest) {
        play_cudnn(rest);
    } else if (IS("launch") && rest) {
        play_launch(rest);
    } else if (IS("level") && rest) {
        CALL(CUBLAS, cublasLtLoggerSetLevel)((int)strtol(rest, NULL, 10));
    } else if (IS("file") && rest) {
        CALL(CUBLAS, cublasLtLoggerSetFile)(fopen(rest, "we"));
    } else if (IS("callback")) {
        CALL(CUBLAS, cublasLtLoggerSetCallback)(on_cublas_line);
    } else if (IS("cudnn-callback")) {
        CALL(CUDNN, cudnnSetCallback)(~0U, NULL, on_cudnn_message);
    } else if (IS("start") || IS("stop")) {
        runtime_profile(IS("start"));
    } else if (IS("flush")) {
        cuptiActivityFlushAll(0);
    } else if (IS("count")) {
        printf("%ld %ld\n", CALL(CUBLAS, library_call)(do_nothing),
               CALL(CUDNN, library_call)(do_nothing));
    }
#undef IS
}

int main(void)
{
    cupti_name_call(200, "cuMemAlloc_v2");
    driver_set_parameters(find_parameter);
    runtime_start();
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        char *rest = line;
        rest[strcspn(rest, "\n")] = '\0';
        const char *verb = strsep(&rest, " ");
        play(verb, rest);
    }
    free(line);
    return 0;
}
