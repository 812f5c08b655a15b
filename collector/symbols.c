#include "collector/symbols.h"

#include "base/demangle.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

struct symbols_module {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file cannot be read */
    bool hides_runtime;
};

static bool hides_runtime(Dwfl_Module *module)
{
    static const char in_every_runtime[] = "cudaErrorInsufficientDriver";
    GElf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);
    size_t names;
    bool has_runtime = false;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_SYMTAB)
            return false;
        const char *name = elf_strptr(elf, names, header.sh_name);
        Elf_Data *data = name && strcmp(name, ".rodata") == 0 ? elf_rawdata(section, NULL) : NULL;
        has_runtime |= data && data->d_buf &&
                       memmem(data->d_buf, data->d_size, in_every_runtime, sizeof in_every_runtime);
    }
    return has_runtime;
}

static const struct symbols_module *module_at(struct symbols *symbols, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    bool is_new;
    uint32_t index = intern_text(&symbols->paths, path, &is_new);
    if (is_new) {
        struct symbols_module opened = {.session = dwfl_begin(&callbacks)};
        if (opened.session) {
            opened.module = dwfl_report_elf(opened.session, path, path, -1, 0, true);
            dwfl_report_end(opened.session, NULL, NULL);
        }
        opened.hides_runtime =
            opened.module && !strstr(basename(path), ".so") && hides_runtime(opened.module);
        array_push(&symbols->modules, opened);
    }
    return &symbols->modules.items[index];
}

static const char *readable(struct symbols *symbols, const char *symbol)
{
    if (!symbol)
        return NULL;
    char *signature = demangle(symbol);
    const char *kept = intern_get(&symbols->texts, intern_text(&symbols->texts, signature, NULL));
    free(signature);
    return kept;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

/* Clang leaves out the index of addresses that libdw goes by. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    return NULL;
}

/* Leaves in `frame` the place in the function that all the others were inlined into. */
static void add_inlined(struct symbols *symbols, Dwarf_Die *unit, Dwarf_Addr address,
                        struct frame *frame, frame_list *frames)
{
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    Dwarf_Files *files;
    int count =
        dwarf_getscopes(unit, address, &innermost) > 0 && dwarf_getsrcfiles(unit, &files, NULL) == 0
            ? dwarf_getscopes_die(innermost, &scopes)
            : 0;
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        const char *symbol = text_of(&scopes[i], DW_AT_linkage_name);
        struct frame inlined = *frame;
        inlined.function = readable(symbols, symbol ? symbol : text_of(&scopes[i], DW_AT_name));
        array_push(frames, inlined);
        frame->file = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        frame->line = (uint32_t)number_of(&scopes[i], DW_AT_call_line);
    }
    free(scopes);
    free(innermost);
}

void symbols_name(struct symbols *symbols, struct frame *frame)
{
    const struct symbols_module *opened = module_at(symbols, frame->module);
    uint64_t key = (uint64_t)(opened - symbols->modules.items) << 48 ^ frame->offset;
    if (!opened->module || frame->function)
        return;
    if (map_get(&symbols->functions, key) == NONE) {
        GElf_Off within;
        GElf_Sym symbol;
        const char *name =
            dwfl_module_addrinfo(opened->module, frame->offset, &within, &symbol, NULL, NULL, NULL);
        map_put(&symbols->functions, key,
                intern_text(&symbols->texts,
                            name && within < symbol.st_size ? readable(symbols, name) : "", NULL));
    }
    const char *function = intern_get(&symbols->texts, map_get(&symbols->functions, key));
    frame->function = *function ? function : NULL;
}

void symbols_expand(struct symbols *symbols, struct frame frame, frame_list *frames)
{
    const struct symbols_module *opened = module_at(symbols, frame.module);
    bool is_library = strstr(basename(frame.module), ".so");
    Dwarf_Addr bias;
    Dwarf_Die *unit = opened->module ? unit_at(opened->module, frame.offset, &bias) : NULL;
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, frame.offset - bias) : NULL;
    int line;
    if (row || !is_library)
        symbols_name(symbols, &frame);
    frame.may_be_runtime = opened->hides_runtime && !frame.function;
    if (row && dwarf_lineno(row, &line) == 0) {
        frame.file = dwarf_linesrc(row, NULL, NULL);
        frame.line = (uint32_t)line;
        frame.folder = text_of(unit, DW_AT_comp_dir);
        add_inlined(symbols, unit, frame.offset - bias, &frame, frames);
    }
    array_push(frames, frame);
}

void symbols_free(struct symbols *symbols)
{
    array_each (opened, &symbols->modules)
        dwfl_end(opened->session);
    array_free(&symbols->modules);
    map_free(&symbols->functions);
    intern_free(&symbols->paths);
    intern_free(&symbols->texts);
}
