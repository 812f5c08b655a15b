#include "viewer-cli/render/output/text.h"

#include "base/memory.h"
#include "viewer-cli/render/output/markup.h"
#include "viewer-cli/render/output/utf8.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *diversion;
static bool is_in_line; /* of the diversion */

void text_divert(FILE *file)
{
    diversion = file;
}

FILE *text_diversion(void)
{
    return diversion;
}

static void add_markup(enum style style, const char *text)
{
    static const char *const classes[] = {"", "strong", "bad", "good", "warning", "faint"};
    if (!is_in_line && *text) {
        fputs(*text == ' ' ? "<p class=under>" : "<p>", diversion);
        text += strspn(text, " ");
        is_in_line = true;
    }
    if (style != STYLE_PLAIN && *text)
        markup_add(diversion, "<b class=@>@</b>", classes[style], text);
    else
        markup_add(diversion, "@", text);
}

static bool shows_colour(FILE *file)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(fileno(file));
}

void text_styled(FILE *file, enum style style, const char *text)
{
    static const char *const codes[] = {"", "1", "1;31", "1;32", "1;33", "2"};
    if (diversion && file == stdout) {
        add_markup(style, text);
        return;
    }
    bool is_coloured = style != STYLE_PLAIN && shows_colour(file);
    if (is_coloured)
        fprintf(file, "\033[%sm", codes[style]);
    utf8_write(file, text, strlen(text));
    if (is_coloured)
        fputs("\033[0m", file);
}

void text_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = text_format_list(format, arguments);
    va_end(arguments);
    text_styled(stdout, STYLE_PLAIN, line);
    text_blank();
    free(line);
}

void text_blank(void)
{
    if (!diversion)
        fputc('\n', stdout);
    else if (is_in_line)
        fputs("</p>\n", diversion);
    is_in_line = false;
}

/* The bytes up to the last space that fits, or to the first one if none does. */
static size_t line_length(const char *text, size_t room)
{
    size_t fitting = utf8_fitting(text, room, SIZE_MAX);
    if (!text[fitting])
        return fitting;
    const char *space = memrchr(text, ' ', fitting + 1);
    return space ? (size_t)(space - text) : strcspn(text, " ");
}

static void print_lines(const char *rest, size_t indent)
{
    for (;;) {
        size_t length =
            line_length(rest, indent < TEXT_WIDTH / 2 ? TEXT_WIDTH - indent : TEXT_WIDTH / 2);
        utf8_write(stdout, rest, length);
        text_blank();
        rest += length + strspn(rest + length, " ");
        if (!*rest)
            return;
        printf("%*s", (int)indent, "");
    }
}

void text_wrapped(enum style label_style, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    text_styled(stdout, label_style, label);
    if (diversion)
        text_line("%s", text);
    else
        print_lines(text, utf8_width(label));
    free(text);
}
