/* A table of text whose columns line up. */
#pragma once

#include "base/array.h"

struct table_text {
    const char *alignment; /* a letter for each column: 'l' or 'r'. The last serves the rest. */
    size_t columns;
    ARRAY(char *) cells; /* row by row, the heading first */
};

void table_cell(struct table_text *table, const char *text);

#define table_row(table, ...)                                \
    table_add_row(table, (const char *const[]){__VA_ARGS__}, \
                  COUNT_OF(((const char *const[]){__VA_ARGS__})))

/* The first row sets the number of columns. */
void table_add_row(struct table_text *table, const char *const *cells, size_t count);

/* Prints the table, indented, and frees it. */
void table_print(struct table_text *table, int indent);
