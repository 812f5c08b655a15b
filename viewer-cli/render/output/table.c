#include "viewer-cli/render/output/table.h"

#include "base/number.h"
#include "viewer-cli/render/output/markup.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/utf8.h"

#include <string.h>

void table_cell(struct table_text *table, const char *text)
{
    array_push(&table->cells, text_copy(text));
}

void table_add_row(struct table_text *table, const char *const *cells, size_t count)
{
    if (!table->columns)
        table->columns = count;
    for (size_t column = 0; column < table->columns; column++)
        table_cell(table, column < count ? cells[column] : "");
}

static bool is_right(const struct table_text *table, size_t column)
{
    size_t last_letter = strlen(table->alignment) - 1;
    return table->alignment[column < last_letter ? column : last_letter] == 'r';
}

static void add_markup(FILE *file, const struct table_text *table)
{
    fputs("<div class=wide><table>\n", file);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t column = i % table->columns;
        fprintf(file, "%s<%s%s>", column ? "" : "<tr>", i < table->columns ? "th" : "td",
                is_right(table, column) ? "" : " class=left");
        markup_add(file, column + 1 < table->columns ? "@" : "@\n", table->cells.items[i]);
    }
    fputs("</table></div>\n", file);
}

static void print_columns(const struct table_text *table, int indent)
{
    int64_t *widths = memory_zeroed(table->columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % table->columns] =
            max64(widths[i % table->columns], (int64_t)utf8_width(table->cells.items[i]));

    int64_t owed = 0; /* spaces, written only once something follows them */
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t column = i % table->columns;
        char *cell = table->cells.items[i];
        int64_t padding = widths[column] - (int64_t)utf8_width(cell);
        owed = (column ? owed + 2 : indent) + (is_right(table, column) ? padding : 0);
        if (*cell) {
            printf("%*s", (int)owed, "");
            text_styled(stdout, i < table->columns ? STYLE_STRONG : STYLE_PLAIN, cell);
            owed = 0;
        }
        owed += is_right(table, column) ? 0 : padding;
        if (column + 1 == table->columns)
            text_blank();
    }
    free(widths);
}

void table_print(struct table_text *table, int indent)
{
    if (text_diversion())
        add_markup(text_diversion(), table);
    else
        print_columns(table, indent);
    array_each (cell, &table->cells)
        free(*cell);
    array_free(&table->cells);
}
