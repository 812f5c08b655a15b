/* Names in a trace are the program's own bytes, and need not be valid text. */
#pragma once

#include <stddef.h>

/* The length of the character at `text`, or 0 if no valid one starts there. */
size_t utf8_length(const char *text);
