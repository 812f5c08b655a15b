#include "agent/nvtx_users.h"

#include "agent/peek.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

/* The loader waits meanwhile. A larger library is a framework's, and those all use NVTX. */
#define MOST_SEARCHED_BYTES ((size_t)32 << 20)
#define PIECE_BYTES ((size_t)64 << 10)

static bool begins_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool names_variable(uintptr_t start, size_t size)
{
    static const char variable[] = "NVTX_INJECTION64_PATH";
    char *piece = malloc(PIECE_BYTES);
    bool is_found = !piece;
    for (size_t at = 0; !is_found && at < size; at += PIECE_BYTES - sizeof variable) {
        size_t wanted = size - at < PIECE_BYTES ? size - at : PIECE_BYTES;
        is_found = memmem(piece, peek_some(start + at, piece, wanted), variable, sizeof variable);
    }
    free(piece);
    return is_found;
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
        if (segment->p_filesz > MOST_SEARCHED_BYTES ||
            names_variable(module->dlpi_addr + segment->p_vaddr, segment->p_filesz))
            return true;
    }
    return false;
}

bool nvtx_users_exist(void)
{
    return dl_iterate_phdr(holds_nvtx, NULL);
}
