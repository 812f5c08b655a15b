#include "collector/symbols.h"

#include "base/demangle.h"
#include "collector/address_table.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

struct symbols_module {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file cannot be read */
    bool hides_runtime;
    bool has_read_symbols;
    address_table symbols;      /* their values are indices in the module's table */
    struct map unit_numbers;    /* by the offset of a unit's entry */
    ARRAY(address_table) units; /* the values are the offsets of their functions' entries */
};

/* In the module's own file. Returns NULL if there is none. */
static Elf_Scn *section_named(Dwfl_Module *module, const char *wanted)
{
    GElf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, wanted) == 0)
            return section;
    }
    return NULL;
}

static bool hides_runtime(Dwfl_Module *module)
{
    static const char in_every_runtime[] = "cudaErrorInsufficientDriver";
    Elf_Scn *constants = section_named(module, ".symtab") ? NULL : section_named(module, ".rodata");
    Elf_Data *data = constants ? elf_rawdata(constants, NULL) : NULL;
    return data && data->d_buf &&
           memmem(data->d_buf, data->d_size, in_every_runtime, sizeof in_every_runtime);
}

int symbols_find_no_file(struct Dwfl_Module *module, void **user, const char *name, uint64_t base,
                         const char *file, const char *link, uint32_t checksum, char **path)
{
    (void)module, (void)user, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)path;
    return -1;
}

static struct symbols_module *module_at(struct symbols *symbols, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    static const Dwfl_Callbacks own_file = {.find_debuginfo = symbols_find_no_file,
                                            .section_address = dwfl_offline_section_address};
    bool is_new;
    uint32_t index = intern_text(&symbols->paths, path, &is_new);
    if (is_new) {
        struct symbols_module opened = {
            .session = dwfl_begin(symbols->skips_lines ? &own_file : &callbacks)};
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

static int add_function(Dwarf_Die *function, void *table)
{
    Dwarf_Addr base;
    struct address_range range = {.value = dwarf_dieoffset(function)};
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &range.start, &range.end)) > 0;)
        array_push((address_table *)table, range);
    return DWARF_CB_OK;
}

static bool find_function(struct symbols_module *opened, Dwarf_Die *unit, Dwarf_Addr address,
                          Dwarf_Die *function)
{
    uint32_t number = map_number(&opened->unit_numbers, dwarf_dieoffset(unit));
    if (number == opened->units.count) {
        address_table table = {0};
        dwarf_getfuncs(unit, add_function, &table, 0);
        address_table_sort(&table);
        array_push(&opened->units, table);
    }
    const struct address_range *range = address_table_find(&opened->units.items[number], address);
    return range && dwarf_offdie(dwarf_cu_getdwarf(unit->cu), range->value, function);
}

/* Goes on to the block or the inlined call in `scope` that holds the address, if there is one. */
static bool enter_scope(Dwarf_Die *scope, Dwarf_Addr address)
{
    for (int end = dwarf_child(scope, scope); !end; end = dwarf_siblingof(scope, scope))
        if (dwarf_haspc(scope, address) > 0)
            return true;
    return false;
}

/* Leaves in `frame` the place in the function that all the others were inlined into. */
static void add_inlined(struct symbols *symbols, Dwarf_Die *unit, Dwarf_Addr address,
                        struct frame *frame, frame_list *frames)
{
    Dwarf_Die scope;
    Dwarf_Files *files;
    ARRAY(Dwarf_Die) calls = {0};
    if (!find_function(module_at(symbols, frame->module), unit, address, &scope) ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    while (enter_scope(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            array_push(&calls, scope);
    for (size_t i = calls.count; i-- > 0;) {
        Dwarf_Die *call = &calls.items[i];
        const char *symbol = text_of(call, DW_AT_linkage_name);
        struct frame inlined = *frame;
        inlined.function = readable(symbols, symbol ? symbol : text_of(call, DW_AT_name));
        array_push(frames, inlined);
        frame->file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL);
        frame->line = (uint32_t)number_of(call, DW_AT_call_line);
    }
    array_free(&calls);
}

/* Of a function's aliases, people know the exported one. */
static void read_symbols(struct symbols_module *opened)
{
    int count = dwfl_module_getsymtab(opened->module);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        if (!dwfl_module_getsym_info(opened->module, i, &symbol, &start, NULL, NULL, NULL) ||
            GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size ||
            symbol.st_shndx == SHN_UNDEF)
            continue;
        unsigned binding = GELF_ST_BIND(symbol.st_info);
        array_push(&opened->symbols,
                   (struct address_range){.start = start,
                                          .end = start + symbol.st_size,
                                          .value = (uint64_t)i,
                                          .rank = binding == STB_GLOBAL ? 2 : binding == STB_WEAK});
    }
    address_table_sort(&opened->symbols);
    opened->has_read_symbols = true;
}

void symbols_name(struct symbols *symbols, struct frame *frame)
{
    struct symbols_module *opened = module_at(symbols, frame->module);
    if (!opened->module || frame->function)
        return;
    if (!opened->has_read_symbols)
        read_symbols(opened);
    const struct address_range *range = address_table_find(&opened->symbols, frame->offset);
    if (!range)
        return;
    uint64_t key = (uint64_t)(opened - symbols->modules.items) << 32 | range->value;
    if (map_get(&symbols->functions, key) == NONE) {
        GElf_Sym symbol;
        const char *name = dwfl_module_getsym(opened->module, (int)range->value, &symbol, NULL);
        map_put(&symbols->functions, key,
                intern_text(&symbols->texts, name ? readable(symbols, name) : "", NULL));
    }
    const char *function = intern_get(&symbols->texts, map_get(&symbols->functions, key));
    frame->function = *function ? function : NULL;
}

void symbols_expand(struct symbols *symbols, struct frame frame, frame_list *frames)
{
    const struct symbols_module *opened = module_at(symbols, frame.module);
    bool is_library = strstr(basename(frame.module), ".so");
    Dwarf_Addr bias;
    Dwarf_Die *unit = opened->module && !symbols->skips_lines
                          ? unit_at(opened->module, frame.offset, &bias)
                          : NULL;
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

char *symbols_explain_no_line(struct symbols *symbols, const char *path)
{
    Dwfl_Module *module = module_at(symbols, path)->module;
    const char *name = basename(path);
    GElf_Addr bias;
    GElf_Word checksum;
    if (!module)
        return text_format("%s could not be read; leave it in place until the run has ended", name);
    if (symbols->skips_lines)
        return text_format("reading those of %s took too long; \"addr2line -fie\" gives them from "
                           "the offsets",
                           name);
    const char *apart = dwelf_elf_gnu_debuglink(dwfl_module_getelf(module, &bias), &checksum);
    bool has_any = dwfl_module_getdwarf(module, &bias);
    if (apart && !has_any)
        return text_format("%s has its debug information in %s; put that beside it", name, apart);
    if (!has_any && !section_named(module, ".symtab"))
        return text_format("%s is stripped; build it with -g, and do not strip it", name);
    return text_format("%s%s has no debug information; build it with -g (-lineinfo covers only "
                       "kernels)",
                       has_any ? "part of " : "", name);
}

void symbols_free(struct symbols *symbols)
{
    array_each (opened, &symbols->modules) {
        dwfl_end(opened->session);
        array_each (table, &opened->units)
            array_free(table);
        array_free(&opened->units);
        map_free(&opened->unit_numbers);
        array_free(&opened->symbols);
    }
    array_free(&symbols->modules);
    map_free(&symbols->functions);
    intern_free(&symbols->paths);
    intern_free(&symbols->texts);
}
