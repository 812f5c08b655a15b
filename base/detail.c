#include "base/detail.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_ITEM = 128 /* more than any detail has room for */
};

void detail_append(char *detail, size_t room, const char *format, ...)
{
    char item[LONGEST_ITEM];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    size_t used = strlen(detail);
    const char *comma = used ? ", " : "";
    if (used + strlen(comma) + strlen(item) < room)
        stpcpy(stpcpy(detail + used, comma), item);
}

void detail_append_sizes(char *detail, size_t room, const char *label, const int64_t *sizes,
                         int count)
{
    int alike = 1;
    while (alike < count && sizes[alike] == sizes[0])
        alike++;
    if (*label && alike == count)
        count = sizes[0] > 1;
    char text[LONGEST_ITEM] = "";
    for (int i = 0; i < count; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%" PRId64, i ? "x" : "",
                 sizes[i]);
    if (count)
        detail_append(detail, room, "%s%s", label, text);
}
