#pragma once

#include <stdbool.h>

/* Whether the program has code that calls NVTX, beside CUDA's own libraries. NVTX is a header that
 * leaves no symbol, so this looks for the variable's name that each copy of it holds. */
bool nvtx_users_exist(void);
