#include "viewer-cli/render/output/markup.h"

#include "viewer-cli/render/output/utf8.h"

#include <string.h>

static void add_text(FILE *file, const char *text)
{
    while (*text) {
        size_t plain = strcspn(text, "<>&\"'");
        utf8_write(file, text, plain);
        text += plain;
        if (*text)
            fprintf(file, "&#%d;", *text++);
    }
}

void markup_add_list(FILE *file, const char *markup, const char *const *texts, size_t count)
{
    for (size_t used = 0; *markup; markup++) {
        if (*markup == '@' && used < count)
            add_text(file, texts[used++]);
        else
            fputc(*markup, file);
    }
}
