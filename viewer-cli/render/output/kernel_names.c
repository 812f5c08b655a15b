#include "viewer-cli/render/output/kernel_names.h"

#include "base/array.h"
#include "base/number.h"
#include "viewer-cli/render/output/utf8.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define WORD_LETTERS "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Templates that only run their argument, and what to call each. */
static const struct {
    const char *pattern, *name;
} wrappers[] = {{"*elementwise_kernel", "elementwise"},
                {"reduce_kernel", "reduce"},
                {"multi_tensor_apply_kernel", "foreach"},
                {"@(Kernel|Kernel2|device_kernel)", ""}};

/* The words in their arguments that all of them have. */
static const char plumbing[] =
    "@([0-9]*|gpu_kernel_impl*|TensorIterator*|*OffsetCalculator|LoadWith*|StoreWith*|lambda|"
    "operator|array|char|const|int|unsigned|true|false|Tensor|Scalar|?(A|B)UnaryFunctor|"
    "BinaryFunctor|ReduceOp|func_wrapper_t|*Metadata)";

static bool lists(const char *list, const char *word)
{
    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word))
        if ((at == list || at[-1] == ' ') && strchr(",", at[strlen(word)]))
            return true;
    return false;
}

/* Returns a new string: "elementwise<CUDAFunctor_add, Half>". */
static char *without_wrapper(const char *name)
{
    size_t length = strspn(name, WORD_LETTERS);
    char *first = text_format("%.*s", (int)length, name);
    size_t row = 0;
    while (row < COUNT_OF(wrappers) && fnmatch(wrappers[row].pattern, first, FNM_EXTMATCH) != 0)
        row++;
    free(first);
    char *list = text_copy("");
    for (const char *at = name + length; row < COUNT_OF(wrappers) && *at; at += length + !length) {
        length = strspn(at, WORD_LETTERS);
        char *word = text_format("%.*s", (int)length, at);
        if (length && fnmatch(plumbing, word, FNM_EXTMATCH) != 0 && !lists(list, word))
            text_append(&list, "%s%s", *list ? ", " : "", word);
        free(word);
    }
    char *text = !*list                ? text_copy(name)
                 : *wrappers[row].name ? text_format("%s<%s>", wrappers[row].name, list)
                                       : text_copy(list);
    free(list);
    return text;
}

static int bytes_in(const char *text, size_t width)
{
    return (int)utf8_fitting(text, width, 4 * width);
}

static bool fits(const char *text, size_t width)
{
    return !text[bytes_in(text, width)];
}

/* Returns a new string: so many columns of `head`, and then as much of `tail` as fits. */
static char *join(const char *head, size_t head_width, const char *tail, size_t width)
{
    while (((unsigned char)*tail & 0xc0) == 0x80)
        tail++;
    size_t room = width - head_width - 3;
    return text_format("%.*s...%.*s%s", bytes_in(head, head_width), head,
                       bytes_in(tail, fits(tail, room) ? room : room - 3), tail,
                       fits(tail, room) ? "" : "...");
}

char *kernel_name_cut(const char *name, size_t width)
{
    char *text = fits(name, width) ? text_copy(name) : without_wrapper(name);
    /* cuBLAS and cuDNN end many names alike. */
    char *ending = fits(text, width) ? NULL : strstr(text, "_execute_");
    if (ending)
        *ending = '\0';
    if (fits(text, width))
        return text;
    /* A template's first arguments say more than its last. */
    size_t tail = strchr(text, '<') ? 0 : 2 * (width - 3) / 5;
    char *cut =
        join(text, width - 3 - tail, text + max64((int64_t)(strlen(text) - tail), 0), width);
    free(text);
    return cut;
}

/* Where the word begins in which two names first differ. */
static size_t first_difference(const char *a, const char *b)
{
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    for (int letters = 0; same && letters < 10 && isalnum((unsigned char)a[same - 1]); letters++)
        same--;
    return same;
}

void kernel_names_cut(const char *const *names, size_t count, size_t width, char **cuts)
{
    size_t *from = memory_zeroed(count, sizeof *from);
    for (size_t i = 0; i < count; i++)
        cuts[i] = kernel_name_cut(names[i], width);
    /* What tells a name from its nearest twin tells it from the others too, as a rule. */
    for (size_t i = 0; i < count; i++)
        for (size_t other = 0; other < count; other++)
            if (strcmp(cuts[i], cuts[other]) == 0 && strcmp(names[i], names[other]) != 0)
                from[i] = (size_t)max64((int64_t)from[i],
                                        (int64_t)first_difference(names[i], names[other]));
    for (size_t i = 0; i < count; i++) {
        if (!from[i] || fits(names[i], width))
            continue;
        char *cut = join(cuts[i], width / 2, names[i] + from[i], width);
        free(cuts[i]);
        cuts[i] = cut;
    }
    free(from);
}
