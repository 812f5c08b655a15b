#include "agent/nvtx_users.h"

#include <limits.h>
#include <link.h>
#include <string.h>

/* The loader waits meanwhile. A larger library is a framework's, and those all use NVTX. */
#define MOST_SEARCHED_BYTES ((size_t)32 << 20)

static bool begins_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* Horspool's search. In a program built with AddressSanitizer, memmem would end the program at
 * the first red zone between its constants. */
__attribute__((no_sanitize("address"))) static bool names_variable(const unsigned char *bytes,
                                                                   size_t size)
{
    static const unsigned char variable[] = "NVTX_INJECTION64_PATH";
    const size_t last = sizeof variable - 1;
    unsigned char skip[UCHAR_MAX + 1];
    memset(skip, sizeof variable, sizeof skip);
    for (size_t i = 0; i < last; i++)
        skip[variable[i]] = (unsigned char)(last - i);
    for (size_t at = 0; at + last < size; at += skip[bytes[at + last]]) {
        size_t same = 0;
        while (same <= last && bytes[at + same] == variable[same])
            same++;
        if (same > last)
            return true;
    }
    return false;
}

static int holds_nvtx(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *slash = strrchr(module->dlpi_name, '/');
    const char *name = slash ? slash + 1 : module->dlpi_name;
    if (begins_with(name, "libnvToolsExt") || begins_with(name, "libnvtx"))
        return true;
    if (begins_with(name, "libcu") || begins_with(name, "libnv") || begins_with(name, "libkagent"))
        return false;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_W)) != PF_R)
            continue;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
        const void *bytes = (const void *)(module->dlpi_addr + segment->p_vaddr);
        if (segment->p_filesz > MOST_SEARCHED_BYTES || names_variable(bytes, segment->p_filesz))
            return true;
    }
    return false;
}

bool nvtx_users_exist(void)
{
    return dl_iterate_phdr(holds_nvtx, NULL);
}
