#include "viewer-cli/commands/tensors.h"

#include "base/memory.h"
#include "viewer-cli/render/phrases/common.h"

#define POOLS "cudaMallocAsync"

void tensors_expose(void)
{
    /* Setting the older name would hide the options under the newer. */
    const char *name = !getenv("PYTORCH_CUDA_ALLOC_CONF") && getenv("PYTORCH_ALLOC_CONF")
                           ? "PYTORCH_ALLOC_CONF"
                           : "PYTORCH_CUDA_ALLOC_CONF";
    const char *given = getenv(name);
    given = given ? given : "";
    if (strstr(given, POOLS))
        return;
    char *text;
    if (strstr(given, "backend")) {
        text = text_format("%s chooses an allocator, so PyTorch's tensors stay hidden", name);
    } else {
        char *options = text_format("%s%sbackend:" POOLS, given, *given ? "," : "");
        setenv(name, options, 1);
        text = text_format("%s=%s: PyTorch takes its tensors from CUDA's pools, which fragment "
                           "differently from its own allocator",
                           name, options);
        free(options);
    }
    render_error(text, false);
    free(text);
}
