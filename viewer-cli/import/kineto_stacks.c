#include "viewer-cli/import/kineto_stacks.h"

#include "base/number.h"
#include "viewer-cli/import/foreign_stacks.h"

#include <fnmatch.h>
#include <string.h>

/* A choice. A function that is shorter launches nothing, and most are, so its caller stands for it.
 */
#define SHORTEST_FUNCTION_NS (3 * MICROSECOND_NS)

/* Newer files cut the folder of packages from each path, so only a name tells a library. */
static bool is_library(const char *path)
{
    static const char packages[] =
        "@(torch|torch@(vision|audio|data|metrics)|triton|numpy|PIL|tqdm|transformers|accelerate|"
        "timm|diffusers|peft|trl|deepspeed|torch_geometric|einops|scipy|sklearn|pandas|"
        "datasets|safetensors|?(pytorch_)lightning*|multiprocessing|concurrent|asyncio|collections|"
        "importlib|logging|json|re)/*";
    static const char modules[] =
        "@(threading|queue|contextlib|functools|typing|enum|abc|copy|inspect|os|runpy|selectors|"
        "socket|subprocess|dataclasses|weakref|_weakrefset|warnings|random|pickle).py";
    return *path == '<' || frames_is_library_file(path) ||
           fnmatch(packages, path, FNM_EXTMATCH) == 0 || fnmatch(modules, path, FNM_EXTMATCH) == 0;
}

/* From "train.py(21): step", "<built-in method item of Tensor object at 0x1>" or any other name.
 * The frame points into `text`, which is changed. */
static struct frame parse_frame(char *text)
{
    static const char *const built_in[] = {"<built-in method ", "<built-in function "};
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        if (strncmp(text, built_in[i], strlen(built_in[i])) == 0) {
            char *name = text + strlen(built_in[i]);
            name[strcspn(name, " >")] = '\0';
            return (struct frame){.function = name};
        }
    }
    char *close = strstr(text, "): ");
    char *open = close ? memrchr(text, '(', (size_t)(close - text)) : NULL;
    /* Each instance of a module has a number, which would hide that layers repeat. */
    char *number =
        strncmp(text, "nn.Module: ", strlen("nn.Module: ")) == 0 ? strrchr(text, '_') : NULL;
    if (number)
        *number = '\0';
    if (!open || number)
        return (struct frame){.function = text};
    *open = '\0';
    /* A tensor's hook only passes an operator on, whoever wrote it. */
    const char *function = close + strlen("): ");
    bool is_hook = fnmatch("__torch_*__", function, 0) == 0;
    return (struct frame){.function = function,
                          .file = frames_path_in_package(text),
                          .line = (uint32_t)strtoul(open + 1, NULL, 10),
                          .is_own = !is_library(text) && !is_hook};
}

void kineto_add_function(struct foreign *foreign, struct foreign_scope scope, const char *name)
{
    if (scope.end_ns - scope.start_ns < SHORTEST_FUNCTION_NS)
        return;
    char *text = text_copy(name);
    struct frame frame = parse_frame(text);
    scope.frame = foreign_stack(foreign, 0, &frame);
    foreign_add_scope(foreign, scope, *name == '<' && !frame.line ? frame.function : NULL);
    free(text);
}

void kineto_add_operator(struct foreign *foreign, struct foreign_scope scope, const char *name,
                         const char *shapes, const char *stack)
{
    char *text = text_copy(stack);
    for (char *last = NULL; *stack && last != text;) {
        char *mark = strrchr(text, ';');
        last = mark ? mark + 1 : text;
        if (mark)
            *mark = '\0';
        struct frame frame = parse_frame(last);
        if (*frame.function)
            scope.base = foreign_stack(foreign, scope.base, &frame);
    }
    free(text);
    scope.frame = foreign_stack(foreign, 0, &(struct frame){.function = name, .shapes = shapes});
    foreign_add_scope(foreign, scope, NULL);
}
