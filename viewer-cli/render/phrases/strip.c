#include "viewer-cli/render/phrases/strip.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <math.h>
#include <string.h>

int render_strip_margin(const struct trace *trace)
{
    int64_t width = 0;
    for (uint32_t stream = 0; stream < trace->streams.count; stream++)
        width = max64(width, (int64_t)strlen(words_stream(trace, stream).text));
    return (int)width + (int)strlen("stream  ||");
}

static int label_width(const struct trace *trace, const struct strip *strip)
{
    int64_t width = 0;
    array_each (row, &strip->rows)
        width = max64(width, (int64_t)strlen(words_stream(trace, row->stream).text));
    return (int)width;
}

/* A copy that is short beside its kernel still shows, at the column in which the kernel ends. */
static char mark_of(double kernel_share, double transfer_share)
{
    if (kernel_share >= 0.5 && kernel_share >= transfer_share)
        return '#';
    if (transfer_share >= 0.5 || (transfer_share > 0 && 4 * transfer_share >= kernel_share))
        return '+';
    return kernel_share > 0 ? '.' : ' ';
}

static char letter_of(enum cause cause)
{
    return (char)(cause ? 'a' + (int)cause - 1 : ' ');
}

void render_strip(const struct trace *trace, const struct strip *strip)
{
    char marks[STRIP_MOST_COLUMNS + 1] = "";
    int width = label_width(trace, strip);
    array_each (row, &strip->rows) {
        for (int column = 0; column < strip->columns; column++)
            marks[column] = mark_of(row->kernel_share[column], row->transfer_share[column]);
        text_line("stream %*s |%s|", width, words_stream(trace, row->stream).text, marks);
    }
    if (strip->hidden_streams)
        text_line("(and %s)",
                  words_count((int64_t)strip->hidden_streams, "more stream", "more streams").text);
    if (!strip->idle_causes)
        return;
    for (int column = 0; column < strip->columns; column++)
        marks[column] = letter_of(strip->idle_causes[column]);
    text_line("idle   %*s |%s|", width, "", marks);
}

static void print_key(int indent, const char *text)
{
    text_styled(stdout, STYLE_FAINT, words_of("%*s%s", indent, "", text).text);
    text_blank();
}

void render_strip_axis(const struct trace *trace, const struct strip *strip)
{
    static const char key[] = "# kernel  . under half  + copy or fill";
    int indent = label_width(trace, strip) + (int)strlen("stream  |");
    struct words axis =
        words_of("%s from %s", words_duration(strip->window.end_ns - strip->window.start_ns).text,
                 words_moment(strip->window.start_ns).text);
    if (!strip->idle_causes) {
        print_key(indent, words_of("%s;  %s", axis.text, key).text);
        return;
    }
    print_key(indent, axis.text);
    print_key(indent, key);
    cause_set named = CAUSE_BIT(CAUSE_NONE);
    for (int column = 0; column < strip->columns; column++) {
        enum cause cause = strip->idle_causes[column];
        if (!(named & CAUSE_BIT(cause)))
            print_key(indent,
                      words_of("%c idle for %s", letter_of(cause), cause_info(cause)->name).text);
        named |= CAUSE_BIT(cause);
    }
}

static void shares_json(const char *key, const double *shares, int count)
{
    json_array(key);
    for (int column = 0; column < count; column++)
        json_real(NULL, round(1000 * fmin(shares[column], 1)) / 1000);
    json_array_end();
}

void render_strip_json(const struct trace *trace, uint32_t device, const struct strip *strip)
{
    json_object(NULL);
    json_int("id", trace->devices.items[device].id);
    json_int("start_ns", strip->window.start_ns);
    json_int("end_ns", strip->window.end_ns);
    json_int("columns", strip->columns);
    json_array("streams");
    array_each (row, &strip->rows) {
        const struct trace_stream *stream = &trace->streams.items[row->stream];
        json_object(NULL);
        json_int("pid", trace->processes.items[stream->process].pid);
        json_int("stream", stream->id);
        shares_json("kernels", row->kernel_share, strip->columns);
        shares_json("transfers", row->transfer_share, strip->columns);
        json_object_end();
    }
    json_array_end();
    json_int("hidden_streams", (int64_t)strip->hidden_streams);
    json_array("idle");
    for (int column = 0; column < strip->columns; column++)
        json_text(NULL,
                  strip->idle_causes[column] ? cause_info(strip->idle_causes[column])->name : NULL);
    json_array_end();
    json_object_end();
}
