/* bare_yajl FILE: parses JSON with callbacks that do nothing. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

static int on_number(void *context, const char *text, size_t size)
{
    (void)context, (void)text, (void)size;
    return 1;
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    return on_number(context, (const char *)text, size);
}

int main(int argc, char **argv)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number, .yajl_string = on_string, .yajl_map_key = on_string};
    static unsigned char chunk[1 << 18];
    FILE *file = argc == 2 ? fopen(argv[1], "rbe") : NULL;
    if (!file)
        return EXIT_FAILURE;
    yajl_handle parser = yajl_alloc(&callbacks, NULL, NULL);
    bool ok = true;
    while (ok && !feof(file) && !ferror(file))
        ok = yajl_parse(parser, chunk, fread(chunk, 1, sizeof chunk, file)) == yajl_status_ok;
    ok = ok && yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    fclose(file);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
