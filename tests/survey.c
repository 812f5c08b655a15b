/* survey CUBIN... < KERNELS: loads those modules as the agent does. For each line "SYMBOL
 * STACK_BYTES", prints the symbol and its flags. */
#include "agent/modules.h"
#include "agent/peek.h"

#include <stdio.h>
#include <stdlib.h>

size_t peek_some(uintptr_t address, void *to, size_t size)
{
    memcpy(to, (const void *)address, size); /* NOLINT(performance-no-int-to-ptr) */
    return size;
}

int main(int argc, char **argv)
{
    static char text[1 << 26];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rbe");
        if (!file)
            return EXIT_FAILURE;
        modules_note_loaded(text, fread(text, 1, sizeof text, file));
        fclose(file);
    }
    for (char *stack; fgets(text, sizeof text, stdin) && (stack = strchr(text, ' '));) {
        *stack++ = '\0';
        printf("%s %u\n", text, modules_flags_of(text, (uint32_t)strtoul(stack, NULL, 10)));
    }
    return EXIT_SUCCESS;
}
