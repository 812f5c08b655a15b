/* NVTX ranges. The agent answers NVTX's calls itself, so they cost little and need no CUPTI. */
#pragma once

#include "agent/nvtx_payloads.h"

#include <stdbool.h>
#include <stdint.h>

/* Installs our handlers in one copy of NVTX; a process may hold several. */
bool nvtx_attach(const void *(*get_export_table)(uint32_t id));

/* The same for an extension of that copy. Returns false for any but that of payloads. */
bool nvtx_attach_extension(const struct nvtx_module *module);

/* Whether that is the address of one of our handlers. */
bool nvtx_is_handler(uintptr_t function);
