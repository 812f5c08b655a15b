/* CUPTI's numbers for the calls that matter. nvprof stores only these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns NULL for any other. */
const char *call_ids_name(bool of_driver, uint32_t id);
