#include "base/signature.h"

#include "base/array.h"
#include "base/demangle.h"

#include <fnmatch.h>
#include <string.h>

/* The types that are known to hold no address. */
static bool is_number(const char *type)
{
    static const char *const patterns[] = {
        "?(unsigned |signed )@(char|short|int|long|long long|__int128)",
        "?(u)@(char|short|int|long|longlong|float|double)[1-4]*(_*)",
        "@(void|bool|float|double|dim3|_Float16|__half|__half2)",
        "__nv_*",
        "c10::@(Half|BFloat16|Float8*)",
        "cutlass::@(half|bfloat16|tfloat32|float_e*)_t",
        "?(*::)complex<*>"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], type, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

/* For a type that is_number. Returns 0 for the ones in which programs keep addresses, or raw bytes.
 */
static unsigned width_of(const char *type)
{
    static const struct {
        const char *pattern;
        unsigned width;
    } widths[] = {{"@(void|*long*|*__int128|?(unsigned |signed )char|?(u)char1)", 0},
                  {"@(bool|*fp[468]_*|*Float8*|*float_e*)", 1},
                  {"@(double[2-4]*|@(?(u)int|float)4*|*complex<double>)", 16},
                  {"@(double*|@(?(u)int|float)2|?(u)short4|*complex<float>)", 8}};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (fnmatch(widths[i].pattern, type, FNM_EXTMATCH) == 0)
            return widths[i].width;
    return 4;
}

static bool cut_ending(char *text, const char *ending)
{
    size_t length = strlen(text);
    bool has_it = length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
    if (has_it)
        text[length - strlen(ending)] = '\0';
    return has_it;
}

/* The demangler puts each qualifier after what it qualifies: "float const* restrict". Cuts
 * those off, with the star. */
static enum parameter_kind kind_of(char *type)
{
    cut_ending(type, " restrict");
    cut_ending(type, " const");
    if (!cut_ending(type, "*") && !cut_ending(type, "&"))
        return is_number(type) && strcmp(type, "unsigned long long") != 0 ? PARAMETER_NUMBER
                                                                          : PARAMETER_OBJECT;
    cut_ending(type, " volatile");
    bool is_const = cut_ending(type, " const");
    if (!is_number(type))
        return PARAMETER_TABLE;
    return is_const ? PARAMETER_CONST_POINTER : PARAMETER_POINTER;
}

char *signature_parameter_kinds(const char *signature, unsigned *widths)
{
    char *list = text_copy(signature + signature_name_length(signature));
    char *kinds = memory_zeroed(strlen(list) + 1, 1);
    size_t count = 0;
    int depth = 0;
    bool are_plain = true;
    *widths = 0;
    for (char *at = list, *type = list + 1; *at; at++) {
        depth += (strchr("(<[{", *at) != NULL) - (strchr(")>]}", *at) != NULL);
        if (depth > 1 || (depth == 1 && *at != ','))
            continue;
        *at = '\0';
        type += strspn(type, " ");
        if (*type) {
            enum parameter_kind kind = kind_of(type);
            bool is_array = kind == PARAMETER_POINTER || kind == PARAMETER_CONST_POINTER;
            unsigned width = is_array ? width_of(type) : 0;
            are_plain &= kind == PARAMETER_NUMBER || width;
            *widths |= width;
            kinds[count++] = (char)kind;
        }
        type = at + 1;
    }
    *widths = are_plain ? *widths : 0;
    free(list);
    return kinds;
}
