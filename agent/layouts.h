/* Where each parameter of a kernel lies, and the kernel's role. Asking the driver takes as long as
 * a launch, so each thread keeps the answers. */
#pragma once

#include "agent/kernel_roles.h"

struct parameter {
    uint16_t offset, size;
};

struct layout {
    const struct parameter *parameters;
    int count; /* -1 if that is not known */
    struct kernel_role role;
};

/* `key` stands for the handle until its module is unloaded. The answer holds until this thread asks
 * about another kernel. Returns NULL if there is no memory for it. */
struct layout *layouts_find(uint64_t key, void *handle, const char *symbol);
