/* NVTX is a header that leaves no symbol, so each copy of it is found by the look of its state. */
#include "agent/nvtx_users.h"

#include "agent/nvtx.h"
#include "agent/peek.h"
#include "base/prefix.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <link.h>
#include <stdlib.h>
#include <string.h>

/* Of a segment's end, where its variables are. The loader waits meanwhile. */
#define MOST_SEARCHED_BYTES ((size_t)32 << 20)
#define PIECE_BYTES ((size_t)64 << 10)

enum {
    STATE_COMPLETE = 2
};

/* How the state begins. Every release of NVTX 3 has it so, as they can share one in a program. */
struct nvtx_state {
    unsigned initialization;
    NvtxExportTableCallbacks callbacks;
    NvtxExportTableVersionInfo version;
    uintptr_t marks[3];
    uintptr_t range_start;
};

static bool is_missed_state(const char *bytes)
{
    struct nvtx_state state;
    memcpy(&state, bytes, sizeof state);
    return state.initialization == STATE_COMPLETE &&
           state.callbacks.struct_size == sizeof state.callbacks &&
           state.version.struct_size == sizeof state.version &&
           state.version.version == NVTX_VERSION && state.callbacks.GetModuleFunctionTable &&
           !nvtx_is_handler(state.range_start);
}

static bool holds_missed_state(uintptr_t start, uintptr_t end, char *piece)
{
    for (uintptr_t at = start - start % sizeof(void *); at < end;
         at += PIECE_BYTES - sizeof(struct nvtx_state)) {
        size_t size = peek_some(at, piece, end - at < PIECE_BYTES ? end - at : PIECE_BYTES);
        for (size_t i = 0; i + sizeof(struct nvtx_state) <= size; i += sizeof(void *))
            if (is_missed_state(piece + i))
                return true;
    }
    return false;
}

static int was_missed(struct dl_phdr_info *module, size_t size, void *piece)
{
    (void)size;
    const char *slash = strrchr(module->dlpi_name, '/');
    const char *name = slash ? slash + 1 : module->dlpi_name;
    /* The library of NVTX 2 does not show whether it has been used. */
    if (starts_with(name, "libnvToolsExt"))
        return true;
    if ((starts_with(name, "libcu") || starts_with(name, "libnv")) && !starts_with(name, "libnvtx"))
        return false;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t end = module->dlpi_addr + segment->p_vaddr + segment->p_filesz;
        size_t bytes =
            segment->p_filesz < MOST_SEARCHED_BYTES ? segment->p_filesz : MOST_SEARCHED_BYTES;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
            holds_missed_state(end - bytes, end, piece))
            return true;
    }
    return false;
}

bool nvtx_users_were_missed(void)
{
    char *piece = malloc(PIECE_BYTES);
    bool were_missed = !piece || dl_iterate_phdr(was_missed, piece);
    free(piece);
    return were_missed;
}
