/* Text for people. Control characters and direction overrides in names never reach the terminal. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Output is laid out for this many columns, on a terminal or not, so that it can be pasted. */
#define TEXT_WIDTH 100

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_BAD,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_FAINT,
};

/* Until this is called with NULL, what would go to stdout goes to the file as HTML, an element for
 * each line. */
void text_divert(FILE *file);
FILE *text_diversion(void);

/* Writes `text` in a style, which shows only on a terminal, and not under NO_COLOR. */
void text_styled(FILE *file, enum style style, const char *text);

/* Writes one line to stdout. */
void text_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
void text_blank(void);

/* Writes `label` and then the text to stdout, wrapped so that it hangs under its own start. */
void text_wrapped(enum style label_style, const char *label, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
