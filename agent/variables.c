#include "agent/variables.h"

#include <stdlib.h>
#include <string.h>

/* Such as Array<float>::rank. CUDA allows a class no static member but constants, to which NVRTC
 * gives memory all the same. A variable that is itself a template ends with its arguments. */
static bool is_member_of_template(const char *symbol)
{
    size_t length = strlen(symbol);
    if (strncmp(symbol, "_ZN", 3) != 0 || strcmp(symbol + length - 2, "EE") == 0)
        return false;
    char *at = (char *)symbol + 3;
    for (size_t name; *at >= '1' && *at <= '9' && (name = strtoul(at, &at, 10)) <= strlen(at);)
        at += name;
    return *at == 'I';
}

/* Strings, the names in assertions, the first values of local arrays, and the tables of the
 * mathematical functions. */
static bool is_compiler_s_own(const char *symbol)
{
    static const char *const prefixes[] = {"$str",      "__unnamed_", "__PRETTY_FUNCTION__",
                                           "__const_$", "__cudart_",  ".nv."};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* Such as thrust::device. An empty object takes one byte. */
static bool is_tag_of_toolkit(const char *name, const Elf64_Sym *symbol)
{
    return symbol->st_size == 1 && strncmp(name, "_ZN", 3) == 0 &&
           (strstr(name, "4cuda3std") || strstr(name, "6thrust"));
}

/* Parameters and shared memory are in sections that belong to one function. */
bool variables_exist(const struct cubin *cubin)
{
    for (size_t index = 0; index < cubin_symbol_count(cubin); index++) {
        Elf64_Sym symbol;
        const char *name = cubin_symbol(cubin, index, &symbol);
        if (!name)
            return true;
        const Elf64_Shdr *section = cubin_section_of(cubin, &symbol);
        if (symbol.st_size && ELF64_ST_TYPE(symbol.st_info) != STT_FUNC &&
            !(section && section->sh_flags & SHF_INFO_LINK) && !is_compiler_s_own(name) &&
            !is_tag_of_toolkit(name, &symbol) && !is_member_of_template(name))
            return true;
    }
    return false;
}
