#include "viewer-cli/render/output/utf8.h"

#include "base/memory.h"

#include <string.h>
#include <utf8proc.h>

static bool steers(int32_t code)
{
    const utf8proc_property_t *property = utf8proc_get_property(code);
    switch (property->category) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
        return true;
    case UTF8PROC_CATEGORY_CF: /* joiners and the like have no direction */
        return property->bidi_class != UTF8PROC_BIDI_CLASS_BN;
    default:
        return false;
    }
}

struct character utf8_first(const char *text, size_t size)
{
    int32_t code;
    utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)size, &code);
    if (length <= 0)
        return (struct character){.code = -1, .length = 1, .width = 1, .steers = true};
    bool is_mark = steers(code);
    return (struct character){.code = code,
                              .length = (size_t)length,
                              .width = is_mark ? 1 : (size_t)utf8proc_charwidth(code),
                              .steers = is_mark};
}

size_t utf8_width(const char *text)
{
    size_t width = 0;
    for (const char *end = text + strlen(text); text < end;) {
        struct character next = utf8_first(text, (size_t)(end - text));
        width += next.width;
        text += next.length;
    }
    return width;
}

size_t utf8_fitting(const char *text, size_t columns, size_t bytes)
{
    size_t size = strlen(text);
    size_t used = 0;
    while (used < size) {
        struct character next = utf8_first(text + used, size - used);
        if (next.width > columns || used + next.length > bytes)
            break;
        columns -= next.width;
        used += next.length;
    }
    return used;
}

char *utf8_repair(const char *text)
{
    size_t size = strlen(text);
    if (utf8proc_decompose((const uint8_t *)text, (utf8proc_ssize_t)size, NULL, 0, 0) >= 0)
        return NULL;
    char *valid = memory_zeroed(3 * size + 1, 1);
    char *end = valid;
    for (size_t at = 0; at < size;) {
        struct character next = utf8_first(text + at, size - at);
        end = next.code < 0 ? stpcpy(end, "\xef\xbf\xbd") : mempcpy(end, text + at, next.length);
        at += next.length;
    }
    return valid;
}

void utf8_write(FILE *file, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;) {
        const char *plain = text;
        while (text < end && *text >= ' ' && *text < 0x7f)
            text++;
        fwrite_unlocked(plain, 1, (size_t)(text - plain), file);
        if (text == end)
            return;
        struct character next = utf8_first(text, (size_t)(end - text));
        if (next.steers)
            fputc_unlocked('?', file);
        else
            fwrite_unlocked(text, 1, next.length, file);
        text += next.length;
    }
}
