#include "base/duration.h"

#include "base/number.h"

#include <string.h>

#define LONGEST_NS 1e18L

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static int64_t unit_of(const char *suffix)
{
    static const struct {
        const char *suffix;
        int64_t ns;
    } units[] = {
        {"ns", 1},        {"us", MICROSECOND_NS}, {"µs", MICROSECOND_NS},  {"ms", MILLISECOND_NS},
        {"s", SECOND_NS}, {"m", 60 * SECOND_NS},  {"min", 60 * SECOND_NS}, {"h", 3600 * SECOND_NS}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(suffix, units[i].suffix) == 0)
            return units[i].ns;
    return 0;
}

bool duration_parse(const char *text, int64_t bare_unit_ns, int64_t *ns)
{
    bool is_negative = *text == '-';
    const char *at = text + is_negative;
    long double number = 0;
    long double divisor = 1;
    bool has_digit = false;
    for (bool in_fraction = false; is_digit(*at) || (*at == '.' && !in_fraction); at++) {
        in_fraction |= *at == '.';
        if (*at == '.')
            continue;
        number = 10 * number + (*at - '0');
        divisor *= in_fraction ? 10 : 1;
        has_digit = true;
    }
    at += strspn(at, " ");
    int64_t unit_ns = *at ? unit_of(at) : bare_unit_ns;
    long double value = number * (long double)unit_ns / divisor;
    if (!has_digit || !unit_ns || !(value < LONGEST_NS))
        return false;
    int64_t whole = (int64_t)(value + 0.5L);
    *ns = is_negative ? -whole : whole;
    return *at || unit_ns > 1 || (long double)whole == value;
}
