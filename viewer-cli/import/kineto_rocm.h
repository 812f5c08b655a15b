/* Where PyTorch's traces of AMD's GPUs mean something else than those of NVIDIA's. */
#pragma once

#include "viewer-cli/import/chrome_json.h"
#include "viewer-cli/import/foreign.h"

/* ROCm 7.1 writes copies and fills as kernels. Returns the type of record for a kernel of that
 * name, and sets the direction of a copy. */
enum record_type kineto_rocm_type_of(const char *kernel, uint16_t *direction);

/* Some launches give their grid in threads. `launches` keeps those. */
void kineto_rocm_note_call(struct map *launches, const struct chrome_object *call);

/* For the end of the file: turns the grids of their kernels into blocks. */
void kineto_rocm_count_blocks(struct foreign *foreign, const struct map *launches);
