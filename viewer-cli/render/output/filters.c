#include "viewer-cli/render/output/filters.h"

#include "base/memory.h"
#include "base/number.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    QUICK_LEVEL = 1,
    CHUNK_BYTES = 1 << 20,
};

/* Compressing takes longer than making the text, so a thread compresses one chunk while the next is
 * filled. It writes nothing itself, since the caller needs the errno of a failure. */
struct gzip {
    FILE *target;
    z_stream stream;
    pthread_t thread;
    pthread_barrier_t meeting; /* twice for each chunk; the thread rests between the two */
    bool has_thread, is_closing;
    size_t turn, filled;
    unsigned char chunks[2][CHUNK_BYTES];
    unsigned char packed[2 * CHUNK_BYTES]; /* with room for what zlib held back */
};

static void *pack(void *context)
{
    struct gzip *gzip = context;
    for (;;) {
        pthread_barrier_wait(&gzip->meeting);
        pthread_barrier_wait(&gzip->meeting);
        if (gzip->is_closing)
            return NULL;
        deflate(&gzip->stream, Z_NO_FLUSH);
    }
}

static void meet(struct gzip *gzip)
{
    if (gzip->has_thread)
        pthread_barrier_wait(&gzip->meeting);
}

static void write_packed(struct gzip *gzip)
{
    fwrite(gzip->packed, 1, (size_t)(gzip->stream.next_out - gzip->packed), gzip->target);
    gzip->stream.next_out = gzip->packed;
    gzip->stream.avail_out = sizeof gzip->packed;
}

static void hand_over(struct gzip *gzip, bool is_last)
{
    meet(gzip);
    write_packed(gzip);
    gzip->stream.next_in = gzip->chunks[gzip->turn];
    gzip->stream.avail_in = (unsigned)gzip->filled;
    gzip->turn ^= 1;
    gzip->filled = 0;
    gzip->is_closing = is_last;
    meet(gzip);
    if (is_last || !gzip->has_thread)
        deflate(&gzip->stream, is_last ? Z_FINISH : Z_NO_FLUSH);
}

static ssize_t write_gzip(void *cookie, const char *bytes, size_t size)
{
    struct gzip *gzip = cookie;
    for (size_t done = 0; done < size;) {
        size_t part = (size_t)min64((int64_t)(size - done), (int64_t)(CHUNK_BYTES - gzip->filled));
        memcpy(gzip->chunks[gzip->turn] + gzip->filled, bytes + done, part);
        gzip->filled += part;
        done += part;
        if (gzip->filled == CHUNK_BYTES)
            hand_over(gzip, false);
    }
    return (ssize_t)size;
}

static int close_gzip(void *cookie)
{
    struct gzip *gzip = cookie;
    hand_over(gzip, true);
    write_packed(gzip);
    if (gzip->has_thread)
        pthread_join(gzip->thread, NULL);
    pthread_barrier_destroy(&gzip->meeting);
    deflateEnd(&gzip->stream);
    free(gzip);
    return 0;
}

FILE *filter_gzip(FILE *target)
{
    struct gzip *gzip = memory_zeroed(1, sizeof *gzip);
    gzip->target = target;
    gzip->stream.next_out = gzip->packed;
    if (deflateInit2(&gzip->stream, QUICK_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_require(NULL);
    pthread_barrier_init(&gzip->meeting, NULL, 2);
    gzip->has_thread = pthread_create(&gzip->thread, NULL, pack, gzip) == 0;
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
    *group = (struct base64){.target = group->target};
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
