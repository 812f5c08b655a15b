/* Where each parameter of a kernel lies. Asking the driver takes as long as a launch, so each
 * thread keeps the answers. */
#pragma once

#include <stdint.h>

struct parameter {
    uint16_t offset, size;
};

/* Returns how many parameters the kernel has, or -1 if that is not known. `key` stands for the
 * handle until its module is unloaded. The list holds until this thread asks again. */
int layouts_find(uint64_t key, void *handle, const struct parameter **parameters);
