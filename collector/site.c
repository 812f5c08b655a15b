#include "collector/site.h"

#include "base/demangle.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RUNTIME_DEPTH = 5, /* the most frames that a call spends in CUDA's runtime */
    UNNAMED_DEPTH = 8, /* how far out to look in a library for a function that has a name */
    LONGEST_SOURCE = 100,
};

static const char *const cuda_modules[] = {
    "libkagent*",   "libcuda.so*",  "libcudart*", "libcupti*",
    "libcublas*",   "libcudnn*",    "libcufft*",  "libcurand*",
    "libcusolver*", "libcusparse*", "libnccl*",   "libnvrtc*",
    "libnvidia*",   "libasan*",     "libtsan*",   NULL};
static const char *const cuda_functions[] = {
    "cuda[A-Z]*",         "__cuda*",    "libcudart_static*", "cudart::*", "cudaError* cuda[A-Z]*",
    "cudaError* __cuda*", "*thrust::*", "*cub::*",           NULL};
static const char *const cuda_files[] = {"*/targets/*/include/*",
                                         "*/cuda*/include/*",
                                         "*/cuda_runtime.h",
                                         "*/include/thrust/*",
                                         "*/include/cub/*",
                                         "*/include/crt/*",
                                         "*tmpxft_*",
                                         "*.stub.c",
                                         NULL};
static const char *const library_files[] = {"*/site-packages/*", "*/dist-packages/*",
                                            "*/lib/python3*",    "*/torchinductor_*",
                                            "<frozen *",         "<shim>",
                                            "<eval_with_key>*",  "/usr/include/*",
                                            "*/include/c++/*",   NULL};
static const char *const system_modules[] = {"libc.so*",   "libc-*", "libpthread*",
                                             "libstdc++*", "ld-*",   NULL};

static bool matches(const char *const *patterns, const char *text)
{
    for (; text && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

static const char *module_name(const struct frame *frame)
{
    return frame->module ? basename(frame->module) : NULL;
}

/* The frames point into `lines`. */
static frame_list parse_frames(struct symbols *symbols, char *lines)
{
    frame_list frames = {0};
    for (char *line; (line = strsep(&lines, "\n")) && lines;) {
        bool is_python = *strsep(&line, "\t") == 'P';
        uint64_t number = line ? strtoull(strsep(&line, "\t"), NULL, 10) : 0;
        struct frame frame = {.module = line, .offset = number};
        if (is_python) {
            frame = (struct frame){strsep(&line, "\t"), .line = (uint32_t)number};
            frame.file = line;
        }
        if (!line || matches(cuda_modules, module_name(&frame)))
            continue;
        if (symbols && !is_python)
            symbols_expand(symbols, frame, &frames);
        else
            array_push(&frames, frame);
    }
    return frames;
}

/* The linker puts the runtime after the program's own code, and its entry points after most of its
 * inner functions. So the outermost of its frames is the highest. */
static size_t past_hidden_runtime(const frame_list *frames)
{
    size_t past = 0;
    for (size_t i = 0;
         i + 1 < frames->count && i < RUNTIME_DEPTH && frames->items[i].may_be_runtime; i++)
        if (!past || frames->items[i].offset > frames->items[past - 1].offset)
            past = i + 1;
    return past;
}

static bool is_cuda_s_own(const frame_list *frames, size_t index)
{
    const struct frame *frame = &frames->items[index];
    const char *callee = index ? frames->items[index - 1].function : NULL;
    /* nvcc turns a kernel into a host function that calls its stub. */
    if ((callee && strstr(callee, "__device_stub_")) ||
        (frame->function && strstr(frame->function, "__device_stub_")))
        return true;
    return frame->line ? matches(cuda_files, frame->file)
                       : matches(cuda_functions, frame->function);
}

static bool is_user_s_own(const struct frame *frame)
{
    if (frame->line)
        return !matches(library_files, frame->file) && !matches(system_modules, module_name(frame));
    return frame->module && !strstr(module_name(frame), ".so");
}

/* Relative to the working directory, or to the folder that holds its package. */
static const char *short_path(const char *path)
{
    static const char *const roots[] = {"/site-packages/", "/dist-packages/"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (strstr(path, roots[i]))
            return strstr(path, roots[i]) + strlen(roots[i]);
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
    if (length && strncmp(path, here, length) == 0 && path[length] == '/')
        return path + length + 1;
    return strncmp(path, "./", 2) == 0 ? path + 2 : path;
}

static void print_source(FILE *text, const struct frame *frame)
{
    bool is_relative = *frame->file != '/' && frame->folder;
    char *path = text_format("%s%s%s", is_relative ? frame->folder : "", is_relative ? "/" : "",
                             frame->file);
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    free(path);
    if (!file)
        return;
    char *line = NULL;
    size_t capacity = 0;
    uint32_t read = 0;
    while (read < frame->line && getline(&line, &capacity, file) >= 0)
        read++;
    if (line && read == frame->line) {
        const char *start = line + strspn(line, " \t");
        size_t length = strcspn(start, "\r\n");
        fwrite(start, 1, length < LONGEST_SOURCE ? length : LONGEST_SOURCE, text);
    }
    free(line);
    fclose(file);
}

static char *function_of(const struct frame *frame)
{
    if (frame->function && frame->module)
        return signature_shorten(frame->function);
    return text_copy(frame->function ? frame->function : "");
}

static void print_via(FILE *text, const struct frame *frame)
{
    char *function = function_of(frame);
    if (frame->line)
        fprintf(text, "%s:%u", short_path(frame->file), frame->line);
    else
        fputs(module_name(frame), text);
    fprintf(text, "%s%s", *function ? " in " : "", function);
    free(function);
}

static char *print_fields(const struct frame *own, const struct frame *inner, bool reads_files)
{
    char *fields = NULL;
    size_t size;
    FILE *text = memory_require(open_memstream(&fields, &size));
    char *function = function_of(own);
    fprintf(text, "%s\n%s\n%s\n", function, own->line ? short_path(own->file) : "",
            own->module ? module_name(own) : "");
    free(function);
    if (own->line && reads_files)
        print_source(text, own);
    fputc('\n', text);
    if (inner != own)
        print_via(text, inner);
    fputc('\n', text);
    fclose(text);
    return memory_require(fields);
}

char *site_of_stack(struct symbols *symbols, const char *stack, struct record_site *site)
{
    char *lines = text_copy(stack);
    frame_list frames = parse_frames(symbols, lines);
    const struct frame *inner = NULL;
    const struct frame *own = NULL;
    for (size_t i = past_hidden_runtime(&frames); i < frames.count && !own; i++) {
        struct frame *frame = &frames.items[i];
        bool needs_inner =
            !inner || (!inner->function && inner->module && frame - inner < UNNAMED_DEPTH);
        frame->line = frame->file ? frame->line : 0;
        if (symbols && needs_inner && frame->module)
            symbols_name(symbols, frame);
        if (is_cuda_s_own(&frames, i) || (!frame->line && !frame->module))
            continue;
        if (!inner || (needs_inner && frame->function && frame->module &&
                       strcmp(frame->module, inner->module) == 0))
            inner = frame;
        own = is_user_s_own(frame) ? frame : NULL;
    }
    own = own ? own : inner;
    char *fields = own ? print_fields(own, inner, symbols) : NULL;
    if (own)
        *site = (struct record_site){site->stack, own->offset, own->line};
    array_free(&frames);
    free(lines);
    return fields;
}
