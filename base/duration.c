#include "base/duration.h"

#include "base/number.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NS 1e18L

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
    char *end;
    /* The agent runs in the program's locale, which may write a comma for the point. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    long double number = strtold_l(text, &end, plain);
    freelocale(plain);
    /* No exponent, hexadecimal, inf or nan. */
    if (end == text || text + strspn(text, "-.0123456789") != end)
        return false;
    end += strspn(end, " ");
    int64_t unit_ns = *end ? unit_of(end) : bare_unit_ns;
    long double value = number * (long double)unit_ns;
    if (!unit_ns || !(value < LONGEST_NS && value > -LONGEST_NS))
        return false;
    *ns = (int64_t)(value < 0 ? value - 0.5L : value + 0.5L);
    return *end || unit_ns > 1 || (long double)*ns == value;
}
