#include "viewer-cli/import/build_log.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

/* ptxas names a kernel, then gives the properties of it and of its callees, and then its count. */
struct parser {
    build_log *log;
    struct compiled_kernel kernel; /* whose count is still to come, if it has a name */
    bool properties_are_its_own;
};

/* Takes out colour codes, and the line's end. */
static void clean(char *line)
{
    char *end = line;
    for (const char *at = line; *at; at++) {
        if (at[0] == '\033' && at[1] == '[') {
            at += 2 + strspn(at + 2, "0123456789;");
            at -= !*at;
        } else {
            *end++ = *at;
        }
    }
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
}

static const char *after(const char *line, const char *words)
{
    const char *found = strstr(line, words);
    return found ? found + strlen(words) : NULL;
}

/* Returns -1 if the line has no such number. */
static int64_t number_before(const char *line, const char *words)
{
    const char *end = strstr(line, words);
    const char *start = end;
    while (start && start > line && isdigit((unsigned char)start[-1]))
        start--;
    return start != end && end - start < 10 ? strtoll(start, NULL, 10) : -1;
}

static void begin_kernel(struct parser *parser, const char *name)
{
    const char *arch = strstr(name, "' for 'sm_");
    int length = (int)(arch ? (size_t)(arch - name) : strcspn(name, "'"));
    long number = arch ? strtol(arch + strlen("' for 'sm_"), NULL, 10) : 0;
    free(parser->kernel.name);
    parser->kernel =
        (struct compiled_kernel){.name = text_format("%.*s", length, name),
                                 .arch = number > 0 && number < 1000 ? (int32_t)number : 0};
    parser->properties_are_its_own = false;
}

static void parse_line(struct parser *parser, const char *line)
{
    struct compiled_kernel *kernel = &parser->kernel;
    const char *entry = after(line, "Compiling entry function '");
    if (entry)
        begin_kernel(parser, entry);
    if (entry || !kernel->name)
        return;
    const char *function = after(line, "Function properties for ");
    if (function) {
        parser->properties_are_its_own = strcmp(function, kernel->name) == 0;
    } else if (parser->properties_are_its_own && number_before(line, " bytes spill loads") >= 0) {
        kernel->stack_bytes = number_before(line, " bytes stack frame");
        kernel->spill_store_bytes = number_before(line, " bytes spill stores");
        kernel->spill_load_bytes = number_before(line, " bytes spill loads");
        parser->properties_are_its_own = false;
    } else if (strstr(line, "ptxas") && strstr(line, "Used ") &&
               number_before(line, " registers") >= 0) {
        kernel->registers = number_before(line, " registers");
        array_push(parser->log, *kernel);
        *kernel = (struct compiled_kernel){0};
    }
}

void build_log_parse(build_log *log, FILE *file)
{
    struct parser parser = {.log = log};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) >= 0) {
        clean(line);
        parse_line(&parser, line);
    }
    free(line);
    free(parser.kernel.name);
}

bool build_log_read(build_log *log, const char *path, struct error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        return fail(error, "%s: %s", path, strerror(errno));
    build_log_parse(log, file);
    int failure = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    if (failure)
        return fail(error, "%s: %s", path, strerror(failure));
    return log->count ||
           fail(error,
                "%s: holds no register count; compile with -Xptxas -v, and save stderr too (2>&1)",
                path);
}

void build_log_free(build_log *log)
{
    array_each (kernel, log)
        free(kernel->name);
    array_free(log);
}
