#include "base/demangle.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The C++ ABI's demangler, which has no C header. */
extern char *cxa_demangle(const char *symbol, char *buffer, size_t *length,
                          int *status) __asm__("__cxa_demangle");

char *demangle(const char *symbol)
{
    /* Without the prefix, a C kernel named "f" would be read as the type float. */
    int status;
    char *signature = strncmp(symbol, "_Z", 2) ? NULL : cxa_demangle(symbol, NULL, NULL, &status);
    return signature ? signature : text_copy(symbol);
}

size_t signature_name_length(const char *signature)
{
    size_t length = strlen(signature);
    if (!length || signature[length - 1] != ')')
        return length;
    int depth = 0;
    for (size_t at = length; at-- > 1;) {
        depth += (signature[at] == ')') - (signature[at] == '(');
        if (!depth) /* debugging data names a lambda "operator()", with no parameters */
            return strcmp(signature, "operator()") == 0 ? length : at;
    }
    return length;
}

static bool is_identifier(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* The demangler refuses symbols of over a kilobyte or so, which CUTLASS makes. Returns NULL for
 * anything else. */
static char *name_in_template(const char *symbol)
{
    const char *name = NULL;
    int length = 0;
    const char *at = strncmp(symbol, "_Z", 2) ? "" : symbol + 2 + (symbol[2] == 'N');
    while (isdigit((unsigned char)*at)) {
        char *end;
        length = (int)strnlen(at, strtoul(at, &end, 10));
        name = end;
        at = name + strnlen(name, (size_t)length);
    }
    return name && *at == 'I' ? text_format("%.*s<...>", length, name) : NULL;
}

/* A template's signature begins with its return type, which cuBLAS makes a template too. */
static const char *without_return_type(const char *signature)
{
    static const char conditional[] = "std::enable_if<";
    static const char result[] = ">::type ";
    if (strncmp(signature, conditional, sizeof conditional - 1) == 0 && strstr(signature, result))
        return strstr(signature, result) + sizeof result - 1;
    if (strncmp(signature, "void ", 5) == 0)
        return signature + 5;
    size_t length = signature_name_length(signature);
    const char *name = signature;
    int depth = 0;
    for (size_t at = 0; at < length && signature[length - 1] == '>'; at++) {
        depth += (strchr("<({[", signature[at]) != NULL) - (strchr(">)}]", signature[at]) != NULL);
        name = !depth && signature[at] == ' ' ? signature + at + 1 : name;
    }
    return depth || strstr(signature, "operator") || !strstr(signature, "::") ? signature : name;
}

char *signature_shorten(const char *signature)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char *guess = name_in_template(signature);
    if (guess)
        return guess;
    signature = without_return_type(signature);
    size_t length = signature_name_length(signature);
    char *name = memory_zeroed(length + 1, 1);
    size_t used = 0;
    for (size_t at = 0; at < length; at++) {
        if (strncmp(signature + at, anonymous, sizeof anonymous - 1) == 0) {
            at += sizeof anonymous - 2;
        } else if (strncmp(signature + at, "[abi:", 5) == 0) {
            at += strcspn(signature + at, "]");
        } else if (strncmp(signature + at, "::", 2) == 0 && used && is_identifier(name[used - 1])) {
            while (used && is_identifier(name[used - 1]))
                used--;
            at++;
        } else {
            name[used++] = signature[at];
        }
    }
    name[used] = '\0';
    return name;
}
