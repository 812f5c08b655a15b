#include "collector/cubin_image.h"

#include "base/opcodes.h"
#include "collector/site.h"
#include "schema/code_text.h"

#include <gelf.h>
#include <string.h>

enum {
    /* Each section of code starts at 0, so its lines get its number above these bits. */
    SECTION_SHIFT = 32,
    DEEPEST_INLINING = 64,
};

void cubin_image_add(struct cubin_image *image, const struct record_code *part, const char *text)
{
    if (!image->bytes) {
        image->size = part->cubin_bytes;
        image->bytes = memory_zeroed(image->size, 1);
    }
    size_t size = strlen(text) / 2;
    if (part->offset <= image->size && size <= image->size - part->offset)
        code_text_decode(image->bytes + part->offset, text, size);
}

void cubin_image_free(struct cubin_image *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    free(image->bytes);
}

/* Returns NULL unless it has bytes in the file. */
static Elf_Data *data_of(Elf *elf, size_t section)
{
    Elf_Data *data = elf_getdata(elf_getscn(elf, section), NULL);
    return data && data->d_buf ? data : NULL;
}

static bool read_relocation(Elf_Data *table, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;
    if (table->d_type == ELF_T_RELA)
        return gelf_getrela(table, index, relocation);
    if (!gelf_getrel(table, index, &plain))
        return false;
    *relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
    return true;
}

/* libdw does not know CUDA's relocations. A table of lines has one kind: a function's address. */
static void relocate(Elf *elf, Elf_Data *table, const GElf_Shdr *header)
{
    Elf_Data *symbols = data_of(elf, header->sh_link);
    Elf_Data *lines = data_of(elf, header->sh_info);
    GElf_Rela relocation;
    for (int index = 0; table && symbols && lines && read_relocation(table, index, &relocation);
         index++) {
        GElf_Sym symbol;
        uint64_t address;
        if (!gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) ||
            lines->d_size < sizeof address || relocation.r_offset > lines->d_size - sizeof address)
            continue;
        address = ((uint64_t)symbol.st_shndx << SECTION_SHIFT) + symbol.st_value +
                  (uint64_t)relocation.r_addend;
        memcpy((char *)lines->d_buf + relocation.r_offset, &address, sizeof address);
    }
}

static void open_image(struct cubin_image *image)
{
    elf_version(EV_CURRENT);
    image->elf = elf_memory((char *)image->bytes, image->size);
    GElf_Ehdr file;
    if (!gelf_getehdr(image->elf, &file))
        return;
    image->architecture = architecture_of_cubin(file.e_flags, file.e_ident[EI_ABIVERSION]);
    bool has_lines = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header)
                               ? elf_strptr(image->elf, file.e_shstrndx, header.sh_name)
                               : NULL;
        if (name &&
            (strcmp(name, ".rel.debug_line") == 0 || strcmp(name, ".rela.debug_line") == 0)) {
            relocate(image->elf, elf_getdata(section, NULL), &header);
            has_lines = true;
        }
    }
    image->dwarf = has_lines ? dwarf_begin_elf(image->elf, DWARF_C_READ, NULL) : NULL;
}

/* Finds a function by its name or, if that is NULL, the kernel in a section. Returns its name, or
 * NULL. */
static const char *find_symbol(Elf *elf, const char *wanted, size_t in_section, GElf_Sym *symbol)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        for (int index = 0; gelf_getsym(symbols, index, symbol); index++) {
            const char *name = GELF_ST_TYPE(symbol->st_info) == STT_FUNC
                                   ? elf_strptr(elf, header.sh_link, symbol->st_name)
                                   : NULL;
            if (name &&
                (wanted ? strcmp(name, wanted) == 0
                        : symbol->st_shndx == in_section && symbol->st_other & SYMBOL_IS_KERNEL))
                return name;
        }
    }
    return NULL;
}

bool cubin_image_find(struct cubin_image *image, const char *symbol,
                      struct image_function *function)
{
    if (!image->elf)
        open_image(image);
    GElf_Sym own;
    GElf_Sym kernel;
    const Elf_Data *code =
        find_symbol(image->elf, symbol, 0, &own) ? data_of(image->elf, own.st_shndx) : NULL;
    if (!code)
        return false;
    const char *kernel_name = find_symbol(image->elf, NULL, own.st_shndx, &kernel);
    *function = (struct image_function){.section = own.st_shndx,
                                        .code = code->d_buf,
                                        .code_bytes = code->d_size,
                                        .offset = own.st_value,
                                        .kernel = kernel_name ? kernel_name : symbol};
    return true;
}

/* A row names its caller by its place in its own sequence, which begins at `first`. libdw takes
 * that for a place in the whole table. Returns NULL if it has no caller. */
static Dwarf_Line *caller_of(Dwarf_Lines *rows, size_t row_count, size_t first, Dwarf_Line *row)
{
    const Dwarf_Line *taken = dwarf_linecontext(rows, row);
    size_t place = FIRST_NOT(i, row_count, (uintptr_t)dwarf_onesrcline(rows, i) < (uintptr_t)taken);
    return taken ? dwarf_onesrcline(rows, first + place) : NULL;
}

static struct code_line own_line_of(Dwarf_Lines *rows, size_t row_count, size_t first,
                                    Dwarf_Line *row)
{
    struct code_line line = {0};
    for (int depth = 0; row && depth < DEEPEST_INLINING; depth++) {
        int number = 0;
        dwarf_lineno(row, &number);
        line.path = dwarf_linesrc(row, &line.file_seconds, &line.file_bytes);
        line.line = line.path && number > 0 ? (uint32_t)number : 0;
        if (line.line && site_file_is_own(line.path))
            break;
        row = caller_of(rows, row_count, first, row);
    }
    return line;
}

static uint64_t address_of(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

/* Of the rows at one address, the last is the innermost. */
static void fill_lines(struct code_line *lines, size_t count, uint64_t start, Dwarf_Lines *rows,
                       size_t row_count)
{
    size_t sequence = FIRST_NOT(i, row_count, address_of(rows, i) < start);
    for (size_t row = sequence; row + 1 < row_count; row++) {
        uint64_t first = (address_of(rows, row) - start) / sizeof(struct instruction);
        uint64_t end = (address_of(rows, row + 1) - start) / sizeof(struct instruction);
        bool is_end = false;
        dwarf_lineendsequence(dwarf_onesrcline(rows, row), &is_end);
        if (first >= count)
            break;
        sequence = is_end ? row + 1 : sequence;
        if (is_end || first == end)
            continue;
        struct code_line line = own_line_of(rows, row_count, sequence, dwarf_onesrcline(rows, row));
        for (uint64_t index = first; index < end && index < count; index++)
            lines[index] = line;
    }
}

struct code_line *cubin_image_lines(const struct cubin_image *image, size_t section, size_t count)
{
    struct code_line *lines = memory_zeroed(count, sizeof *lines);
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *rows;
    size_t row_count;
    for (Dwarf_Off at = 0; image->dwarf && dwarf_next_lines(image->dwarf, at, &at, &unit, NULL,
                                                            NULL, &rows, &row_count) == 0;)
        fill_lines(lines, count, (uint64_t)section << SECTION_SHIFT, rows, row_count);
    return lines;
}
