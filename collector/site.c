#include "collector/site.h"

#include "base/clock.h"
#include "base/demangle.h"
#include "collector/under_python.h"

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
    /* A choice: by so much a copy of a source may be newer than its program's. */
    COPYING_SECONDS = 2,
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
static const char *const system_modules[] = {"libc.so*",   "libc-*", "libpthread*",
                                             "libstdc++*", "ld-*",   NULL};

static const char *const interpreter_modules[] = {"python*", NULL};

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

/* Cuts "build.<locals>.Block.forward" down to "Block". Returns NULL unless it is a method's. */
static const char *class_in(char *qualified_name)
{
    char *end = strrchr(qualified_name, '.');
    if (!end)
        return NULL;
    *end = '\0';
    const char *dot = strrchr(qualified_name, '.');
    const char *name = dot ? dot + 1 : qualified_name;
    return *name == '<' ? NULL : name;
}

/* The frames point into `lines`. */
static frame_list parse_frames(struct symbols *symbols, char *lines, frame_list *under_python)
{
    frame_list frames = {0};
    for (char *line; (line = strsep(&lines, "\n")) && lines;) {
        char kind = *strsep(&line, "\t");
        bool is_python = kind == 'P';
        uint64_t number = line ? strtoull(strsep(&line, "\t"), NULL, 10) : 0;
        struct frame frame = {.module = line, .offset = number};
        if (is_python) {
            frame = (struct frame){.function = strsep(&line, "\t"), .line = (uint32_t)number};
            frame.class_name = line ? class_in(strsep(&line, "\t")) : NULL;
            frame.file = line;
        }
        if (line && kind == 'U')
            array_push(under_python, frame);
        if (!line || kind == 'U' || matches(cuda_modules, module_name(&frame)))
            continue;
        if (!is_python)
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
        return !frames_is_library_file(frame->file) && !matches(system_modules, module_name(frame));
    return frame->module && !strstr(module_name(frame), ".so");
}

bool site_file_is_own(const char *path)
{
    return !matches(cuda_files, path) && !frames_is_library_file(path);
}

const char *site_short_path(const char *path, const char *here)
{
    size_t length = strlen(here);
    if (frames_path_in_package(path) != path)
        return frames_path_in_package(path);
    if (length && strncmp(path, here, length) == 0 && path[length] == '/')
        return path + length + 1;
    return strncmp(path, "./", 2) == 0 ? path + 2 : path;
}

/* A file that has changed since holds other text than the program ran. */
static bool is_as_it_ran(const char *path, const struct frame *frame, int64_t launch_unix_ns)
{
    struct stat source;
    struct stat module;
    return stat(path, &source) == 0 && S_ISREG(source.st_mode) &&
           clock_ns_of(source.st_ctim) <= launch_unix_ns &&
           (!frame->module || stat(frame->module, &module) != 0 ||
            source.st_mtime <= module.st_mtime + COPYING_SECONDS);
}

/* `source` holds LONGEST_SOURCE bytes and one more. */
static void read_source(char *source, const struct frame *frame, int64_t launch_unix_ns)
{
    bool is_relative = *frame->file != '/' && frame->folder;
    char *path = text_format("%s%s%s", is_relative ? frame->folder : "", is_relative ? "/" : "",
                             frame->file);
    FILE *file = is_as_it_ran(path, frame, launch_unix_ns) ? fopen(path, "re") : NULL;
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
        snprintf(source, LONGEST_SOURCE + 1, "%.*s", (int)strcspn(start, "\r\n"), start);
    }
    free(line);
    fclose(file);
}

/* Leaves out CUDA's own frames, and marks the user's. Code that Python made from a string, as for a
 * dataclass, is the user's only if it all is. */
static void sift(frame_list *frames)
{
    frame_list kept = {0};
    bool has_file = false;
    for (size_t i = past_hidden_runtime(frames); i < frames->count; i++) {
        struct frame *frame = &frames->items[i];
        frame->line = frame->file ? frame->line : 0;
        if (is_cuda_s_own(frames, i) || (!frame->line && !frame->module))
            continue;
        frame->is_own =
            is_user_s_own(frame) && (!frame->function || strcmp(frame->function, "_start") != 0);
        has_file |= frame->is_own && frame->line && *frame->file != '<';
        array_push(&kept, *frame);
    }
    array_each (frame, &kept)
        frame->is_own &= !has_file || !frame->line || strcmp(frame->file, "<string>") != 0;
    array_free(frames);
    *frames = kept;
}

/* Returns the innermost of the first library's frames that has a name. Naming a library's frame is
 * slow, so only that one and the one that the user called get theirs. */
static size_t name_library_frames(struct symbols *symbols, frame_list *frames, size_t own)
{
    struct frame *items = frames->items;
    if (own && items[own - 1].module)
        symbols_name(symbols, &items[own - 1]);
    for (size_t i = 0; i < frames->count && i < UNNAMED_DEPTH && (i <= own || !items[own].is_own) &&
                       items[i].module;
         i++) {
        symbols_name(symbols, &items[i]);
        if (items[i].function && strcmp(items[i].module, items[0].module) == 0)
            return i;
    }
    return 0;
}

static const char *kept_text(struct named_stack *named, const char *text)
{
    return text ? intern_get(&named->texts, intern_text(&named->texts, text, NULL)) : NULL;
}

static void shorten(struct named_stack *named)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        *here = '\0';
    array_each (frame, &named->frames) {
        char *function =
            frame->function && frame->module ? signature_shorten(frame->function) : NULL;
        frame->function = kept_text(named, function ? function : frame->function);
        frame->file = kept_text(named, frame->line ? site_short_path(frame->file, here) : NULL);
        frame->module = kept_text(named, module_name(frame));
        frame->class_name = kept_text(named, frame->class_name);
        frame->folder = NULL;
        free(function);
    }
}

/* Puts them before the Python frames, as the innermost. */
static void add_under_python(struct named_stack *named, struct symbols *symbols, frame_list *native)
{
    under_python_choose(symbols, native, &named->texts);
    array_each (frame, &named->frames)
        array_push(native, *frame);
    frame_list python = named->frames;
    named->frames = *native;
    *native = python;
}

struct named_stack site_of_stack(struct symbols *symbols, const char *stack, int64_t launch_unix_ns)
{
    char *lines = text_copy(stack);
    frame_list native = {0};
    struct named_stack named = {.frames = parse_frames(symbols, lines, &native)};
    frame_list *frames = &named.frames;
    sift(frames);
    size_t own = 0;
    while (own < frames->count && !frames->items[own].is_own)
        own++;
    if (frames->count) {
        bool has_own = own < frames->count;
        size_t inner = name_library_frames(symbols, frames, has_own ? own : 0);
        const struct frame *site = &frames->items[has_own ? own : inner];
        char source[LONGEST_SOURCE + 1] = "";
        if (site->line)
            read_source(source, site, launch_unix_ns);
        else if (has_own && !matches(interpreter_modules, module_name(site)))
            named.why_no_line = symbols_explain_no_line(symbols, site->module);
        shorten(&named);
        named.site = (struct record_site){.offset = site->offset, .line = site->line};
        named.fields = frames_site_text(site, &frames->items[inner], source);
        add_under_python(&named, symbols, &native);
    }
    array_free(&native);
    free(lines);
    return named;
}

void named_stack_free(struct named_stack *named)
{
    array_free(&named->frames);
    intern_free(&named->texts);
    free(named->fields);
    free(named->why_no_line);
}
