#include "viewer-cli/render/filters.h"

#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    QUICK_LEVEL = 1,
};

struct gzip {
    FILE *target;
    z_stream stream;
};

static void compress_pending(struct gzip *gzip, int flush)
{
    unsigned char packed[16384];
    do {
        gzip->stream.next_out = packed;
        gzip->stream.avail_out = sizeof packed;
        deflate(&gzip->stream, flush);
        fwrite(packed, 1, sizeof packed - gzip->stream.avail_out, gzip->target);
    } while (!gzip->stream.avail_out);
    gzip->stream.next_out = NULL;
}

static ssize_t write_gzip(void *cookie, const char *bytes, size_t size)
{
    struct gzip *gzip = cookie;
    gzip->stream.next_in = (const unsigned char *)bytes;
    gzip->stream.avail_in = (unsigned)size;
    compress_pending(gzip, Z_NO_FLUSH);
    return (ssize_t)size;
}

static int close_gzip(void *cookie)
{
    struct gzip *gzip = cookie;
    compress_pending(gzip, Z_FINISH);
    deflateEnd(&gzip->stream);
    free(gzip);
    return 0;
}

FILE *filter_gzip(FILE *target)
{
    struct gzip *gzip = memory_zeroed(1, sizeof *gzip);
    gzip->target = target;
    if (deflateInit2(&gzip->stream, QUICK_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_require(NULL);
    return memory_require(
        fopencookie(gzip, "w", (cookie_io_functions_t){.write = write_gzip, .close = close_gzip}));
}

struct base64 {
    FILE *target;
    uint32_t bits;
    int count; /* of the bytes in them */
};

static void write_group(struct base64 *group)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (int i = 0; group->count && i < 4; i++)
        fputc_unlocked(i <= group->count ? digits[group->bits >> (18 - 6 * i) & 63] : '=',
                       group->target);
    *group = (struct base64){group->target};
}

static ssize_t write_base64(void *cookie, const char *bytes, size_t size)
{
    struct base64 *group = cookie;
    for (size_t i = 0; i < size; i++) {
        group->bits |= (uint32_t)(unsigned char)bytes[i] << (16 - 8 * group->count);
        if (++group->count == 3)
            write_group(group);
    }
    return (ssize_t)size;
}

static int close_base64(void *cookie)
{
    write_group(cookie);
    free(cookie);
    return 0;
}

FILE *filter_base64(FILE *target)
{
    struct base64 *group = memory_zeroed(1, sizeof *group);
    group->target = target;
    return memory_require(fopencookie(
        group, "w", (cookie_io_functions_t){.write = write_base64, .close = close_base64}));
}
