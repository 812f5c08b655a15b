/* NVTX ranges. The agent answers NVTX's calls itself, so they cost little and need no CUPTI. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Installs our handlers in one copy of NVTX; a process may hold several. */
bool nvtx_attach(const void *(*get_export_table)(uint32_t id));
