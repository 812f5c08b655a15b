#include "viewer-cli/import/json_repair.h"

#include "base/array.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_ESCAPE = 6
};

static bool is_escape(const char *at, const char *end)
{
    if (end - at < 2 || at[1] != 'u')
        return end - at >= 2 && at[1] && strchr("\"\\/bfnrt", at[1]);
    for (int i = 2; i < LONGEST_ESCAPE; i++)
        if (at + i == end || !isxdigit((unsigned char)at[i]))
            return false;
    return true;
}

static char *pass_in_string(struct json_repair *repair, char *at, const char *end)
{
    repair->in_string = *at != '"';
    if (*at == '\\' && is_escape(at, end))
        return at + 2;
    if (*at == '\\' || (unsigned char)*at < ' ') {
        repair->counts[*at == '\\' ? REPAIR_BACKSLASH : REPAIR_CONTROL]++;
        *at = *at == '\\' ? '/' : ' ';
    }
    return at + 1;
}

static char *pass_between(struct json_repair *repair, char *at, const char *end)
{
    static const char *const words[] = {"infinity", "inf", "nan"};
    repair->in_string = *at == '"';
    size_t sign = *at == '-';
    for (size_t i = 0; (sign || *at >= 'I') && i < COUNT_OF(words); i++) {
        size_t length = sign + strlen(words[i]);
        if (length <= (size_t)(end - at) && strncasecmp(at + sign, words[i], length - sign) == 0) {
            repair->counts[REPAIR_NUMBER]++;
            memset(at, ' ', length);
            memset(at, '"', 2);
            return at + length;
        }
    }
    return at + 1;
}

char *json_repair(struct json_repair *repair, char *at, const char *stop, const char *end)
{
    while (at < stop)
        at = (repair->in_string ? pass_in_string : pass_between)(repair, at, end);
    return at;
}
