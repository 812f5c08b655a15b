#include "viewer-cli/render/phrases/listing.h"

#include "viewer-cli/render/phrases/rates.h"

#include <inttypes.h>

/* Choices: the share from which a line has its figure, and that from which it has its reason. */
#define SHOWN_SHARE 0.005
#define EXPLAINED_SHARE 0.02

enum {
    TAB_WIDTH = 4,
};

static int compare_places(const void *left, const void *right, void *context)
{
    const struct trace *trace = context;
    uint32_t first = ((const struct stalled_line *)left)->source_line;
    uint32_t second = ((const struct stalled_line *)right)->source_line;
    if (first == NONE || second == NONE)
        return compare64(first, second);
    const struct trace_source_line *a = &trace->source_lines.items[first];
    const struct trace_source_line *b = &trace->source_lines.items[second];
    int order = strcmp(a->file, b->file);
    return order ? order : compare64(a->line, b->line);
}

/* Returns a new string. */
static char *without_tabs(const char *source)
{
    char *text = text_copy("");
    while (*source) {
        int length = (int)strcspn(source, "\t");
        text_append(&text, "%.*s%*s", length, source, source[length] ? TAB_WIDTH : 0, "");
        source += length + (source[length] != '\0');
    }
    return text;
}

static void add_line(struct listing *listing, const struct stalled_line *line, const char *number,
                     const char *source)
{
    const char *reason = line->share >= EXPLAINED_SHARE ? reason_info(line->reason)->name : "";
    array_push(&listing->rows, (struct listing_row){.kind = LISTING_LINE,
                                                    .source_line = line->source_line,
                                                    .share = line->share,
                                                    .reason = reason,
                                                    .number = text_copy(number),
                                                    .text = without_tabs(source)});
}

static void add_mark(struct listing *listing, enum listing_kind kind, const char *text)
{
    array_push(&listing->rows, (struct listing_row){.kind = kind,
                                                    .source_line = NONE,
                                                    .reason = "",
                                                    .number = text_copy(""),
                                                    .text = text_copy(text)});
}

struct listing listing_of(const struct diagnosis *diagnosis, const struct trace *trace,
                          const struct trace_op_config *op_config, size_t most_lines)
{
    struct listing listing = {0};
    stalled_line_list lines = diagnosis_lines(diagnosis, trace, op_config);
    for (; lines.count > most_lines; listing.omitted_lines++)
        listing.omitted_share += lines.items[--lines.count].share;
    qsort_r(lines.items, lines.count, sizeof *lines.items, compare_places, (void *)trace);
    const struct trace_source_line *last = NULL;
    array_each (line, &lines) {
        if (line->source_line == NONE) {
            add_line(&listing, line, "", "(code without a line)");
            continue;
        }
        const struct trace_source_line *source = &trace->source_lines.items[line->source_line];
        if (!last || strcmp(last->file, source->file) != 0)
            add_mark(&listing, LISTING_FILE, source->file);
        else if (source->line > last->line + 1 && source->text)
            add_mark(&listing, LISTING_GAP, "...");
        add_line(&listing, line, words_of("%" PRId64, source->line).text,
                 source->text ? source->text : "");
        listing.lacks_text |= !source->text;
        last = source;
    }
    array_free(&lines);
    return listing;
}

void listing_free(struct listing *listing)
{
    array_each (row, &listing->rows) {
        free(row->number);
        free(row->text);
    }
    array_free(&listing->rows);
}

struct words words_stall_share(double share)
{
    return share >= SHOWN_SHARE ? words_fraction(share) : words_of("%s", "");
}
