/* Names in a trace are the program's own bytes, and need not be valid text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The length of the character at `text`, or 0 if no valid one starts there. */
size_t utf8_length(const char *text);

/* Whether the character at `text` could steer a terminal. */
bool utf8_is_control(const char *text);

/* Returns a new string with U+FFFD for each invalid byte, or NULL if there is none. */
char *utf8_repair(const char *text);
