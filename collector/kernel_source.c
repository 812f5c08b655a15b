#include "collector/kernel_source.h"

#include "base/clock.h"
#include "base/number.h"
#include "collector/site.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Choices. */
enum {
    LONGEST_GAP = 4, /* of lines without code that are listed */
    LONGEST_TEXT = 160,
};

struct source_file {
    const char *shown;
    FILE *file; /* NULL if it holds other text than was compiled, or none is left */
    uint32_t lines_read;
    char *text;
    size_t capacity;
};

/* nvcc notes a file's time and size. Just-in-time compilers do not, and read it as the program
 * runs. */
static bool is_as_compiled(const struct code_line *line, int64_t launch_unix_ns)
{
    struct stat status;
    if (stat(line->path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    return line->file_seconds ? line->file_seconds == (uint64_t)status.st_mtime &&
                                    line->file_bytes == (uint64_t)status.st_size
                              : clock_ns_of(status.st_ctim) <= launch_unix_ns;
}

/* Lines must be asked for in order. Returns NULL if it is not known. */
static const char *text_of(struct source_file *file, uint32_t line)
{
    while (file->file && file->lines_read < line &&
           getline(&file->text, &file->capacity, file->file) >= 0)
        file->lines_read++;
    return file->lines_read == line ? file->text : NULL;
}

static uint32_t number_line(struct kernel_source *source, struct source_file *file, uint32_t line)
{
    char *key = text_format("%" PRIu32 " %s", line, file->shown);
    const char *text = text_of(file, line);
    if (text)
        text_append(&key, "\n%.*s", (int)min64((int64_t)strcspn(text, "\r\n"), LONGEST_TEXT), text);
    bool is_new;
    uint32_t number = 1 + intern_text(&source->known, key, &is_new);
    if (is_new)
        source->visit(source->context, source->source,
                      &(struct record){.type = RECORD_SOURCE_LINE,
                                       .as.source_line = {.source_line = number, .line = line},
                                       .text = strchr(key, ' ') + 1});
    free(key);
    return number;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const struct code_line *a = (const struct code_line *)context + *(const uint32_t *)left;
    const struct code_line *b = (const struct code_line *)context + *(const uint32_t *)right;
    int order = strcmp(a->path, b->path);
    return order ? order : compare64(a->line, b->line);
}

/* Takes the first of the sorted instructions that are of one file, and returns how many those are.
 */
static size_t add_file(struct kernel_source *source, const struct code_line *lines,
                       const uint32_t *sorted, size_t count, uint32_t *numbers,
                       source_line_list *listing)
{
    char here[PATH_MAX];
    const struct code_line *first = &lines[*sorted];
    struct source_file file = {
        .shown = site_short_path(first->path, getcwd(here, sizeof here) ? here : ""),
        .file = is_as_compiled(first, source->launch_unix_ns) ? fopen(first->path, "re") : NULL};
    size_t at = 0;
    for (uint32_t last = 0; at < count && strcmp(lines[sorted[at]].path, first->path) == 0; at++) {
        uint32_t line = lines[sorted[at]].line;
        if (!last || !file.file || line - last > LONGEST_GAP + 1)
            last = line == last ? last : line - 1;
        while (last < line) {
            uint32_t number = number_line(source, &file, ++last);
            array_push(listing, number);
        }
        numbers[sorted[at]] = *array_last(listing);
    }
    if (file.file)
        fclose(file.file);
    free(file.text);
    return at;
}

uint32_t *kernel_source_add(struct kernel_source *source, const struct code_line *lines,
                            size_t count, source_line_list *listing)
{
    uint32_t *numbers = memory_zeroed(count, sizeof *numbers);
    uint32_t *sorted = memory_zeroed(count, sizeof *sorted);
    size_t known = 0;
    for (uint32_t index = 0; index < count; index++)
        if (lines[index].line)
            sorted[known++] = index;
    qsort_r(sorted, known, sizeof *sorted, compare_lines, (void *)lines);
    for (size_t at = 0; at < known;)
        at += add_file(source, lines, sorted + at, known - at, numbers, listing);
    free(sorted);
    return numbers;
}
