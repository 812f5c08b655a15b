#include "viewer-cli/render/output/json.h"

#include "viewer-cli/import/yajl_memory.h"
#include "viewer-cli/render/output/utf8.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static yajl_gen generator;
static int documents; /* begun and not ended */

/* yajl escapes the control characters of ASCII. This does the rest of those that steer a terminal.
 */
static void print(void *file, const char *text, size_t size)
{
    size_t written = 0;
    for (size_t at = 0; at < size; at++) {
        if ((unsigned char)text[at] < 0xc0)
            continue;
        struct character next = utf8_first(text + at, size - at);
        if (!next.steers || next.code < 0 || next.code > UINT16_MAX)
            continue;
        fwrite_unlocked(text + written, 1, at - written, file);
        fprintf(file, "\\u%04x", (unsigned)next.code);
        written = at + next.length;
    }
    fwrite_unlocked(text + written, 1, size - written, file);
}

static void add_string(yajl_gen target, const char *text)
{
    char *repaired = utf8_repair(text);
    text = repaired ? repaired : text;
    yajl_gen_string(target, (const unsigned char *)text, strlen(text));
    free(repaired);
}

static yajl_gen after_key(const char *key)
{
    if (key)
        add_string(generator, key);
    return generator;
}

static void start(FILE *file)
{
    generator = memory_require(yajl_gen_alloc(YAJL_MEMORY));
    yajl_gen_config(generator, yajl_gen_print_callback, print, file);
}

void json_begin(void)
{
    if (documents++)
        return;
    start(stdout);
    yajl_gen_config(generator, yajl_gen_beautify, 1);
    yajl_gen_config(generator, yajl_gen_indent_string, "  ");
    json_object(NULL);
}

void json_begin_in(FILE *file)
{
    documents++;
    start(file);
    json_object(NULL);
}

void json_end(void)
{
    if (--documents)
        return;
    json_object_end();
    yajl_gen_free(generator);
    generator = NULL;
}

void json_end_if_open(void)
{
    while (documents)
        json_end();
}

void json_object(const char *key)
{
    yajl_gen_map_open(after_key(key));
}

void json_object_end(void)
{
    yajl_gen_map_close(generator);
}

void json_array(const char *key)
{
    yajl_gen_array_open(after_key(key));
}

void json_array_end(void)
{
    yajl_gen_array_close(generator);
}

void json_null(const char *key)
{
    yajl_gen_null(after_key(key));
}

void json_bool(const char *key, bool value)
{
    yajl_gen_bool(after_key(key), value);
}

void json_int(const char *key, int64_t value)
{
    yajl_gen_integer(after_key(key), value);
}

void json_ints(const char *key, const int64_t *values, int count)
{
    json_array(key);
    for (int i = 0; i < count; i++)
        json_int(NULL, values[i]);
    json_array_end();
}

void json_real(const char *key, double value)
{
    char digits[32];
    if (isfinite(value))
        yajl_gen_number(after_key(key), digits,
                        (size_t)snprintf(digits, sizeof digits, "%.15g", value));
    else
        json_null(key);
}

void json_text(const char *key, const char *text)
{
    if (!text) {
        json_null(key);
        return;
    }
    after_key(key);
    add_string(generator, text);
}

void json_int_if(const char *key, bool is_known, int64_t value)
{
    if (is_known)
        json_int(key, value);
    else
        json_null(key);
}

char *json_field_of(const char *key, const char *text)
{
    yajl_gen own = memory_require(yajl_gen_alloc(YAJL_MEMORY));
    add_string(own, text);
    const unsigned char *quoted;
    size_t size;
    yajl_gen_get_buf(own, &quoted, &size);
    char *field = text_format("\"%s\":%.*s", key, (int)size, (const char *)quoted);
    yajl_gen_free(own);
    return field;
}
