#pragma once

#include <stdbool.h>

/* Whether the program, apart from CUDA's own libraries, has used a copy of NVTX that does not call
 * the agent. A copy chooses its tool once, at its first use, so an unused one has missed nothing.
 */
bool nvtx_users_were_missed(void);
