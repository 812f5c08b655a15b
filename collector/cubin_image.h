/* A cubin, put together from the parts that an agent sent. None of it is trusted. */
#pragma once

#include "base/array.h"
#include "schema/record.h"

#include <elfutils/libdw.h>

/* A line as the compiler saw it. Its texts last as long as the image. */
struct code_line {
    const char *path;
    uint32_t line;                     /* 0 for none */
    uint64_t file_seconds, file_bytes; /* its file's time and size, or 0 */
};

struct cubin_image {
    uint8_t *bytes;
    size_t size;
    /* From the first look-up on, by when its tables have come. */
    Elf *elf;
    Dwarf *dwarf; /* NULL without lines */
    int architecture;
};

/* A function that was compiled with its kernel lies in that kernel's section. */
struct image_function {
    size_t section;
    const void *code; /* of the section */
    size_t code_bytes;
    uint64_t offset;    /* in it */
    const char *kernel; /* of the section; or else its own name */
};

/* A zeroed image is empty. */
void cubin_image_add(struct cubin_image *image, const struct record_code *part, const char *text);
void cubin_image_free(struct cubin_image *image);

bool cubin_image_find(struct cubin_image *image, const char *symbol,
                      struct image_function *function);

/* Returns a new array, with a line for each of the section's first `count` instructions. Of inlined
 * code, that is the innermost which is the user's own. */
struct code_line *cubin_image_lines(const struct cubin_image *image, size_t section, size_t count);
