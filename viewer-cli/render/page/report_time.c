#include "viewer-cli/render/page/report_time.h"

#include "viewer-cli/render/answers/time_split.h"
#include "viewer-cli/render/output/markup.h"
#include "viewer-cli/render/page/report_row_key.h"

#include <inttypes.h>

enum {
    NAMED_COLOURS = 4, /* that the style has for single kernels */
};

static struct words without_quotes(const char *text)
{
    struct words words = {""};
    for (char *to = words.text; *text; text++)
        if (*text != '`')
            *to++ = *text;
    return words;
}

static struct time_bar bar_of(const struct trace *trace, const struct device_overlap *device)
{
    struct time_bar bar = {
        .gpu = trace->devices.items[device->device].id,
        .span_ns = usage_recorded_span(&device->steady),
        .title =
            words_of("%s: shares %s", words_cut(words_device(trace, device->device).text, 60).text,
                     words_time_span(device).text)};
    time_row_list rows = time_rows_of(trace, device);
    array_each (row, &rows) {
        struct time_part part = {
            .ns = row->ns, .label = without_quotes(row->label.text), .kind = row->kind};
        if (row->op_config != NONE)
            part.row = report_row_key(trace, &trace->op_configs.items[row->op_config]);
        array_push(&bar.parts, part);
    }
    array_free(&rows);
    return bar;
}

time_bar_list time_bars_of(const struct trace *trace, const struct overlap *overlap)
{
    time_bar_list bars = {0};
    array_each (device, &overlap->devices)
        array_push(&bars, bar_of(trace, device));
    return bars;
}

void time_bars_free(time_bar_list *bars)
{
    array_each (bar, bars)
        array_free(&bar->parts);
    array_free(bars);
}

void render_time_bar(FILE *file, const struct time_bar *bar, struct time_bar_view view)
{
    markup_add(file,
               "<p class=key><b>@</b>@</p><div class=\"time@\" data-gpu=@ style=\"width:@%\">",
               view.lead, bar->title.text, view.is_own ? " own" : "",
               words_of("%" PRId64, bar->gpu).text, words_of("%.2f", 100 * view.width).text);
    size_t named = 0;
    array_each (part, &bar->parts) {
        const char *kind = time_kind_name(part->kind);
        struct words share = words_share(part->ns, bar->span_ns);
        markup_add(file, "<a class=@ data-work=@ data-row=\"@\" style=\"flex:@\" title=\"@, @: @\"",
                   *part->row.text ? words_of("named%zu", named++ % NAMED_COLOURS).text : kind,
                   kind, part->row.text,
                   words_of("%.4f", 1000 * (double)part->ns / (double)max64(bar->span_ns, 1)).text,
                   share.text, words_duration(part->ns).text, part->label.text);
        if (view.is_own)
            fprintf(file, " href=\"#part=%" PRId64 ".%td\"", bar->gpu, part - bar->parts.items);
        markup_add(file, "><span>@ @</span></a> ", share.text, part->label.text);
    }
    fputs("</div>\n", file);
}
