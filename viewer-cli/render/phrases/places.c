#include "viewer-cli/render/phrases/places.h"

#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    SOURCE_WIDTH = 50,
    FUNCTION_WIDTH = 60, /* templates make native names of any length */
};

/* Appends `lead` and the new string `text`. */
static void append(char **sentence, const char *lead, char *text)
{
    text_append(sentence, "%s%s", lead, text);
    free(text);
}

static char *text_of_site(const struct trace_site *site)
{
    return *site->file || *site->module ? site_text(site) : frame_plain_name(site->function);
}

char *place_text_of_frame(const struct trace *trace, uint32_t frame)
{
    const struct trace_frame *row = &trace->frames.items[frame];
    if (frame_is_python(row) || (row->is_own && row->line)) {
        struct words function = words_cut(row->function, FUNCTION_WIDTH);
        struct trace_site site = frame_as_site(row);
        site.function = function.text;
        return site_text(&site);
    }
    char *name = frame_plain_name(*row->function ? row->function : row->module);
    char *text = text_copy(words_cut(name, FUNCTION_WIDTH).text);
    free(name);
    return text;
}

static bool is_at(const struct trace *trace, uint32_t frame, const struct trace_site *site)
{
    const struct trace_frame *row = &trace->frames.items[frame];
    return row->function == site->function && row->file == site->file && row->line == site->line;
}

/* NVRTC also compiles for others, such as CuPy. */
static const char *planner_of(const struct trace *trace, uint32_t planning)
{
    for (uint32_t at = planning; at != NONE; at = trace->frames.items[at].parent)
        if (strstr(trace->frames.items[at].function, "cudnn") ||
            strstr(trace->frames.items[at].module, "cudnn"))
            return "cuDNN's planning";
    return "NVRTC's compiler";
}

static void append_work(char **text, const struct trace *trace, const struct origin *origin)
{
    if (origin->planning != NONE)
        text_append(text, ", in %s", planner_of(trace, origin->planning));
    if (origin->work == NONE)
        return;
    /* In an import without Python's stacks, the operator is the place itself. */
    char *name = place_text_of_frame(trace, origin->work);
    if (strcmp(name, *text) != 0)
        text_append(text, "%s%s", origin->planning == NONE ? ", in " : " for ", name);
    free(name);
}

/* Returns NULL unless the frame's role says more than its name would. */
static const char *role_text(const struct trace_frame *frame)
{
    unsigned roles = frame_roles(frame, FRAME_LOADER | FRAME_COMPILER | FRAME_IMPORT);
    if (roles & FRAME_LOADER)
        return "in the DataLoader";
    if (roles & FRAME_COMPILER)
        return "in the compiler";
    return roles ? "importing a module" : NULL;
}

/* A method that every class has says nothing without its file, and after a library's line a second
 * file would be too much to read. */
static void append_callee(char **text, const struct trace *trace, const struct origin *origin)
{
    const struct trace_frame *via = &trace->frames.items[origin->via];
    bool is_telling = !strchr("_<", *via->function) && !frame_roles(via, FRAME_FORWARD);
    if (origin->library == NONE && !is_telling)
        append(text, ", through ", place_text_of_frame(trace, origin->via));
    else if (is_telling && (origin->library == NONE ||
                            via->function != trace->frames.items[origin->library].function))
        text_append(text, ", calling %s", words_cut(via->function, FUNCTION_WIDTH).text);
}

struct trace_site place_line(const struct trace *trace, const struct trace_site *site,
                             const struct origin *origin)
{
    bool stands_in = origin->library != NONE && frames_own(trace, origin->library) == NONE;
    return stands_in ? site_of_frame(trace, origin->library) : *site;
}

char *place_text(const struct trace *trace, const struct trace_site *site,
                 const struct origin *origin)
{
    struct trace_site line = place_line(trace, site, origin);
    char *text = text_of_site(&line);
    struct words source = words_cut(line.source, SOURCE_WIDTH);
    for (char *tab = source.text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    if (*source.text)
        text_append(&text, ": `%s`", source.text);
    if (origin->library != NONE && !is_at(trace, origin->library, &line))
        append(&text, ", through ", place_text_of_frame(trace, origin->library));
    const char *role = origin->via == NONE ? NULL : role_text(&trace->frames.items[origin->via]);
    bool shows_call = origin->work != NONE || origin->planning != NONE ||
                      (*line.source && origin->library == NONE);
    if (role)
        text_append(&text, ", %s", role);
    else if (origin->via != NONE && !shows_call)
        append_callee(&text, trace, origin);
    append_work(&text, trace, origin);
    if (origin->caller != NONE) {
        const struct trace_frame *caller = &trace->frames.items[origin->caller];
        append(&text, ", called from ",
               caller->line && caller->file == line.file && *caller->function
                   ? text_format("line %" PRId64 " in %s", caller->line,
                                 words_cut(caller->function, FUNCTION_WIDTH).text)
                   : place_text_of_frame(trace, origin->caller));
        text_append(&text, "%s", origin->has_other_callers ? " and elsewhere" : "");
    }
    return text;
}

char *place_text_in_short(const struct trace *trace, const struct trace_site *site,
                          const struct origin *origin)
{
    return origin->library == NONE ? text_of_site(site)
                                   : place_text_of_frame(trace, origin->library);
}

struct words place_cost(const struct gain *gain, bool is_estimate, int64_t span_ns)
{
    return words_of("costs %s %s",
                    is_estimate        ? "roughly"
                    : gain->is_ceiling ? "at most"
                                       : "about",
                    words_share(gain->is_ceiling ? gain->high_ns : gain->ns, span_ns).text);
}

void render_place_line(const char *indent, const char *text)
{
    int length = (int)strcspn(text, " ");
    text_wrapped(STYLE_STRONG, words_of("%s%.*s ", indent, length, text).text, "%s",
                 text + length + (text[length] != '\0'));
}

/* Returns a new string. */
static char *why_native_line_is_missing(const struct trace *trace, const char *module,
                                        bool has_python)
{
    bool is_own = !strstr(module, ".so");
    bool has_lines = false;
    bool has_imports = false;
    array_each (frame, &trace->frames) {
        is_own |= frame->module == module && frame->is_own;
        has_lines |= frame->module == module && frame->line;
    }
    array_each (process, &trace->processes)
        has_imports |= process->is_imported;
    if (has_imports)
        return text_copy("this trace has the names of functions only. For lines, build with -g "
                         "and record with \"ktrace run\"");
    if (has_lines)
        return text_format("%s has lines, but none was found for this address, which may lie in "
                           "CUDA's static runtime or in a file built without -g. Build every file "
                           "with -g, link with -cudart shared, and record again",
                           module);
    if (is_own)
        return text_format("%s was built without -g, or stripped. Build it with -g, which leaves "
                           "it as fast, and record again",
                           module);
    if (has_python)
        return text_format("that thread belongs to %s, and runs none of the program's Python code",
                           module);
    return text_format("the stack shows only libraries' code, such as %s. If that is yours, build "
                       "it with -g and record again; otherwise mark your phases with NVTX ranges",
                       module);
}

bool render_missing_line(const struct trace *trace, const struct trace_site *place)
{
    if (!place->function || *place->file)
        return false;
    /* The collector saw the module itself, and its warning has given the exact reason. */
    array_each (problem, &trace->problems)
        if (strcmp(problem->kind, "no-lines") == 0 && *place->module &&
            strstr(problem->message, place->module))
            return true;
    bool has_python = frames_have_python(trace);
    char *why = *place->module ? why_native_line_is_missing(trace, place->module, has_python)
                : has_python
                    ? text_copy("the trace has no Python stack for this thread, as in a backward "
                                "pass. \"ktrace run\" records the line that began it")
                    : text_copy("this trace has no Python stacks. Give torch.profiler "
                                "with_stack=True, or record with \"ktrace run\"");
    text_wrapped(STYLE_FAINT, "no line: ", "%s", why);
    free(why);
    return true;
}

void render_frame_json(const struct trace *trace, const char *key, uint32_t frame)
{
    char *text = frame == NONE ? NULL : place_text_of_frame(trace, frame);
    json_text(key, text);
    free(text);
}

void render_origin_json(const struct trace *trace, const struct origin *origin)
{
    render_frame_json(trace, "library", origin->library);
    render_frame_json(trace, "operator", origin->work);
    json_bool("planning", origin->planning != NONE);
    render_frame_json(trace, "caller", origin->caller);
}
