#include "viewer-cli/commands/output.h"

#include "viewer-cli/render/answers/saved.h"
#include "viewer-cli/render/output/filters.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *output_path(const struct invocation *invocation, const char *otherwise)
{
    const char *path = option_value(invocation, "output");
    return path ? path : otherwise;
}

bool output_spares(struct invocation *invocation, const char *path, const char *input)
{
    struct stat target;
    struct stat source;
    return stat(path, &target) != 0 || stat(input, &source) != 0 ||
           target.st_dev != source.st_dev || target.st_ino != source.st_ino ||
           fail(&invocation->error, "%s is the trace itself; choose another file with -o", path);
}

int output_open(struct invocation *invocation, struct outfile *out, const char *path,
                const char *input, bool is_private)
{
    if (!*path || (strcmp(path, "-") == 0 && invocation->as_json))
        return refuse(invocation, STATUS_USAGE, "--output needs a file's name");
    if (!output_spares(invocation, path, input))
        return STATUS_USAGE;
    return outfile_open(out, path, is_private, &invocation->error) ? STATUS_DONE : STATUS_BAD_INPUT;
}

int output_write(struct invocation *invocation, const struct output_format *format,
                 const struct subject *subject)
{
    const char *path = output_path(invocation, format->default_path);
    bool is_gzipped =
        fnmatch("*.gz", path, 0) == 0 || (format->is_gzipped && fnmatch("*.json", path, 0) != 0);
    if (is_gzipped && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return refuse(invocation, STATUS_USAGE,
                      "compressed data is not for a terminal; name a file with -o");
    struct outfile out;
    int status = output_open(invocation, &out, path, subject->name, false);
    if (status != STATUS_DONE)
        return status;
    FILE *file = is_gzipped ? filter_gzip(out.file) : out.file;
    bool ok = format->render(file, subject);
    if (is_gzipped)
        fclose(file);
    if (!ok)
        outfile_discard(&out);
    if (!ok || !outfile_commit(&out, NULL, &invocation->error))
        return STATUS_BAD_INPUT;
    bool has_work = subject->segments ? subject->segments->has_selected
                                      : selection_first(subject->model, subject->selected) != NONE;
    render_saved(subject->health, path, has_work ? format->next_step : "it has no GPU work",
                 invocation->as_json);
    return STATUS_DONE;
}

static int render(struct invocation *invocation, const struct study *study, void *format)
{
    return output_write(invocation, format, &study->subject);
}

int output_render(struct invocation *invocation, const struct output_format *format)
{
    struct output_format copy = *format;
    return study_file(invocation, invocation->operand_count ? invocation->operands[0] : "trace.db",
                      render, &copy);
}
