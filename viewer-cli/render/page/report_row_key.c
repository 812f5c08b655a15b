#include "viewer-cli/render/page/report_row_key.h"

#include <inttypes.h>

struct words report_row_key(const struct trace *trace, const struct trace_op_config *op_config)
{
    return op_config->kind == OP_KERNEL
               ? words_of("k%" PRIu32 "-%" PRIu32, op_config->name, op_config->device)
               : words_of("c%td", op_config - trace->op_configs.items);
}
