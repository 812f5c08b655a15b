/* Names in a trace are the program's own bytes, and need not be valid text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct character {
    int32_t code;  /* -1 for a byte that starts no valid character */
    size_t length; /* in bytes; at least 1 */
    size_t width;  /* in columns; 1 for what is shown as a mark instead */
    bool steers;   /* it is invalid, or could move a terminal's cursor or turn its text around */
};

/* The first of `size` bytes, of which there must be one. */
struct character utf8_first(const char *text, size_t size);

/* The columns that a text takes. */
size_t utf8_width(const char *text);

/* The bytes of the characters that fit into so many columns and so many bytes. */
size_t utf8_fitting(const char *text, size_t columns, size_t bytes);

/* Returns a new string with U+FFFD for each invalid byte, or NULL if there is none. */
char *utf8_repair(const char *text);

/* Writes so many bytes, with '?' for characters that steer and for what is not UTF-8. */
void utf8_write(FILE *file, const char *text, size_t size);
