#include "viewer-cli/import/json_repair.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum {
    LONGEST_ESCAPE = 6,
    LOOK_AHEAD_BYTES = 64, /* for what follows a comma */
};

/* Whether any of eight bytes is a quote, a backslash or a control character. */
static bool needs_a_look(const char *bytes)
{
    const uint64_t ones = UINT64_MAX / 255;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    uint64_t quotes = word ^ ones * '"';
    uint64_t slashes = word ^ ones * '\\';
    return (((quotes - ones) & ~quotes) | ((slashes - ones) & ~slashes) |
            ((word - ones * ' ') & ~word)) &
           ones * 0x80;
}

static bool is_escape(const char *at, const char *end)
{
    if (end - at < 2 || at[1] != 'u')
        return end - at >= 2 && at[1] && strchr("\"\\/bfnrt", at[1]);
    for (int i = 2; i < LONGEST_ESCAPE; i++)
        if (at + i == end || !isxdigit((unsigned char)at[i]))
            return false;
    return true;
}

/* These two start before `stop`, may look as far as `end`, and return where they got to. */
static char *pass_string(struct json_repair *repair, char *at, const char *stop, const char *end)
{
    while (at < stop && repair->in_string) {
        while (at + sizeof(uint64_t) < stop && !needs_a_look(at))
            at += sizeof(uint64_t);
        if (*at == '"')
            repair->in_string = false;
        else if (*at == '\\' && is_escape(at, end))
            at++;
        else if (*at == '\\')
            *at = '/'; /* a Windows path */
        else if ((unsigned char)*at < ' ')
            *at = ' ';
        at++;
    }
    return at;
}

static char *pass_between(struct json_repair *repair, char *at, const char *stop, const char *end)
{
    for (; at < stop && !repair->in_string; at++) {
        if (*at < 'A' && *at != '"' && *at != ',' && !repair->in_bad_number)
            continue;
        bool starts_bad_number =
            *at == 'N' || *at == 'I' || *at == 'i' || (*at == 'n' && at + 1 < end && at[1] == 'a');
        if (repair->in_bad_number && isalpha((unsigned char)*at)) {
            *at = ' ';
            continue;
        }
        repair->in_bad_number = starts_bad_number;
        repair->in_string = *at == '"';
        const char *next = at + 1;
        while (*at == ',' && next < end && next - at < LOOK_AHEAD_BYTES &&
               (unsigned char)*next <= ' ')
            next++;
        if (starts_bad_number)
            *at = '0';
        else if (*at == ',' && next < end && (*next == ']' || *next == '}'))
            *at = ' ';
    }
    return at;
}

size_t json_repair(struct json_repair *repair, char *bytes, size_t size, bool is_last)
{
    const char *end = bytes + size;
    const char *stop = is_last ? end : size > LOOK_AHEAD_BYTES ? end - LOOK_AHEAD_BYTES : bytes;
    char *at = bytes;
    while (at < stop)
        at = (repair->in_string ? pass_string : pass_between)(repair, at, stop, end);
    return (size_t)(at - bytes);
}
