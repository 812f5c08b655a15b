#include "viewer-cli/commands/tensors.h"

#include "base/memory.h"
#include "viewer-cli/render/phrases/common.h"

#include <strings.h>

#define TORCH_POOLS "cudaMallocAsync"
#define JAX_POOLS "cuda_async"
#define JAX_ALLOCATOR "XLA_PYTHON_CLIENT_ALLOCATOR"
#define JAX_PREALLOCATE "XLA_PYTHON_CLIENT_PREALLOCATE"
#define JAX_UNIFIED "TF_FORCE_UNIFIED_MEMORY"

/* With neither, the user has exposed its tensors already. */
struct exposure {
    bool is_switched;
    const char *hindrance; /* the variable that keeps them hidden, or NULL */
};

static const char *value_of(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool is_off(const char *value)
{
    return strcasecmp(value, "false") == 0 || strcmp(value, "0") == 0;
}

static struct exposure switch_torch(void)
{
    /* Setting the older name would hide the options under the newer. */
    const char *name = !getenv("PYTORCH_CUDA_ALLOC_CONF") && getenv("PYTORCH_ALLOC_CONF")
                           ? "PYTORCH_ALLOC_CONF"
                           : "PYTORCH_CUDA_ALLOC_CONF";
    const char *given = value_of(name);
    if (strstr(given, TORCH_POOLS))
        return (struct exposure){0};
    if (strstr(given, "backend"))
        return (struct exposure){.hindrance = name};
    char *options = text_format("%s%sbackend:" TORCH_POOLS, given, *given ? "," : "");
    setenv(name, options, 1);
    free(options);
    return (struct exposure){.is_switched = true};
}

/* JAX goes on preallocating. Without that, its pool gives a limit of 0 bytes, by which programs
 * divide. Nor can a pool outgrow the GPU, as unified memory can. */
static struct exposure switch_jax(void)
{
    const char *given = getenv(JAX_ALLOCATOR);
    if (given && (strcasecmp(given, JAX_POOLS) == 0 || strcasecmp(given, "platform") == 0))
        return (struct exposure){0};
    if (given)
        return (struct exposure){.hindrance = JAX_ALLOCATOR};
    if (is_off(value_of(JAX_PREALLOCATE)))
        return (struct exposure){.hindrance = JAX_PREALLOCATE};
    if (*value_of(JAX_UNIFIED) && !is_off(value_of(JAX_UNIFIED)))
        return (struct exposure){.hindrance = JAX_UNIFIED};
    setenv(JAX_ALLOCATOR, JAX_POOLS, 1);
    return (struct exposure){.is_switched = true};
}

static void add_hindrance(char **text, const char *framework, struct exposure outcome)
{
    if (outcome.hindrance)
        text_append(text, "%swith this %s, %s's tensors stay hidden", **text ? "; " : "",
                    outcome.hindrance, framework);
}

void tensors_expose(void)
{
    struct exposure torch = switch_torch();
    struct exposure jax = switch_jax();
    char *text = text_copy("");
    if (torch.is_switched || jax.is_switched)
        text_append(&text, "tensors of %s come from CUDA's pools, which fragment differently",
                    !jax.is_switched     ? "PyTorch"
                    : !torch.is_switched ? "JAX"
                                         : "PyTorch and JAX");
    add_hindrance(&text, "PyTorch", torch);
    add_hindrance(&text, "JAX", jax);
    if (*text)
        render_error(text, false);
    free(text);
}
