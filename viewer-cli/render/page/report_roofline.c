#include "viewer-cli/render/page/report_roofline.h"

#include "viewer-cli/render/output/markup.h"
#include "viewer-cli/render/page/report_row_key.h"
#include "viewer-cli/render/phrases/rates.h"

#include <math.h>

#define MARGIN 1.4 /* from the outermost value to an axis's end, as a factor */

enum {
    MOST_POINTS = 300,
    LISTED_POINTS = 8, /* the style has a colour for each */
    MOST_TICKS = 8,
    /* In the pictures' own units. */
    WIDTH = 480,
    LEFT = 58,
    RIGHT = 458,
    TOP = 16,
    BOTTOM = 256,
    HEIGHT = 296,
    STRIP_MIDDLE = 18,
    STRIP_BOTTOM = 36,
    STRIP_HEIGHT = 76,
};

struct point {
    const struct kernel_stats *kernel;
    double tflops; /* 0 if only its bytes are known */
    double gb_per_s;
};

struct plot {
    FILE *file;
    const struct trace *trace;
    const struct report_stalls *stalls;
    struct peaks peaks;
    ARRAY(struct point) points; /* the most time first */
    int64_t total_ns;           /* of all the GPU's kernels */
};

/* Logarithmic. */
struct axis {
    double low, high;
    double from, to; /* where those lie */
};

static double axis_place(const struct axis *axis, double value)
{
    return axis->from +
           (axis->to - axis->from) * log(value / axis->low) / log(axis->high / axis->low);
}

static void axis_include(struct axis *axis, double value)
{
    axis->low = lesser(axis->low, value / MARGIN);
    axis->high = greater(axis->high, value * MARGIN);
}

typedef ARRAY(double) tick_list;

/* A short axis has ticks at 2 and 5 too, and a long one skips powers of ten. */
static tick_list axis_ticks(const struct axis *axis)
{
    static const double factors[] = {1, 2, 5};
    double decades = log10(axis->high / axis->low);
    size_t in_each = COUNT_OF(factors);
    if (decades * (double)in_each > MOST_TICKS)
        in_each = 1;
    tick_list ticks = {0};
    for (int power = (int)floor(log10(axis->low)); power <= log10(axis->high);
         power += (int)ceil(decades / MOST_TICKS)) {
        for (size_t i = 0; i < in_each; i++) {
            double value = factors[i] * pow(10, power);
            if (value >= axis->low && value <= axis->high)
                array_push(&ticks, value);
        }
    }
    return ticks;
}

/* In FLOPs for each byte. */
static double intensity_of(double tflops, double gb_per_s)
{
    return 1000 * tflops / gb_per_s;
}

static struct words words_speed(const struct point *point)
{
    static const char *const bounds[] = {
        [BOUND_NONE] = "", [BOUND_LOWER] = "at least ", [BOUND_UPPER] = "at most "};
    const struct rates *rates = &point->kernel->rates;
    return words_of("%s%s%s%s GB/s%s%s", point->tflops > 0 ? words_rate(point->tflops).text : "",
                    point->tflops > 0 ? " TFLOP/s, " : "", bounds[rates_bytes_bound(rates)],
                    words_rate(point->gb_per_s).text, rates_limit(rates) ? "; " : "",
                    words_of_peak(rates).text);
}

static struct words name_of(const struct point *point)
{
    return words_kernel_name(point->kernel->short_name, 60);
}

static struct words colour_of(const struct plot *plot, const struct point *point)
{
    ptrdiff_t rank = point - plot->points.items;
    return rank < LISTED_POINTS ? words_of("point%td", rank) : words_of("other");
}

/* A point leads to its kernel's stalls, or else to its launches. */
static struct words address_of(const struct plot *plot, const struct point *point)
{
    const struct trace_op_config *op_config = point->kernel->op_config;
    struct words address = report_stalls_address(plot->stalls, plot->trace, op_config);
    return *address.text ? address
                         : words_of("row=%s", report_row_key(plot->trace, op_config).text);
}

static void add_point(const struct plot *plot, const struct point *point, double x, double y)
{
    const struct kernel_stats *kernel = point->kernel;
    double share = (double)kernel->total_ns / (double)max64(plot->total_ns, 1);
    markup_add(plot->file, "<a href=\"#@\"><title>@\n@ of the kernels' time\n@</title>",
               address_of(plot, point).text, name_of(point).text,
               words_share(kernel->total_ns, plot->total_ns).text, words_speed(point).text);
    fprintf(plot->file, "<circle class=\"%s%s\" cx=%.1f cy=%.1f r=%.1f /></a>\n",
            colour_of(plot, point).text, kernel->rates.has_bound ? " bound" : "", x, y,
            3.5 + 9 * sqrt(share));
}

static void add_line(FILE *file, const char *class, double x1, double y1, double x2, double y2)
{
    fprintf(file, "<path class=%s d=\"M%.1f %.1f L%.1f %.1f\"/>", class, x1, y1, x2, y2);
}

static void add_text(FILE *file, const char *anchor, double x, double y, const char *text)
{
    fprintf(file, "<text text-anchor=%s x=%.1f y=%.1f>", anchor, x, y);
    markup_add(file, "@</text>", text);
}

static void add_axes(FILE *file, const struct axis *x, const struct axis *y)
{
    tick_list ticks = axis_ticks(x);
    array_each (tick, &ticks) {
        double at = axis_place(x, *tick);
        add_line(file, "grid", at, TOP, at, BOTTOM);
        add_text(file, "middle", at, BOTTOM + 16, words_of("%g", *tick).text);
    }
    array_free(&ticks);
    ticks = axis_ticks(y);
    array_each (tick, &ticks) {
        double at = axis_place(y, *tick);
        add_line(file, "grid", LEFT, at, RIGHT, at);
        add_text(file, "end", LEFT - 5, at + 4, words_of("%g", *tick).text);
    }
    array_free(&ticks);
    add_text(file, "middle", (LEFT + RIGHT) / 2.0, HEIGHT - 6, "FLOPs for each byte");
    fputs("<g transform=rotate(-90)>", file);
    add_text(file, "middle", -(TOP + BOTTOM) / 2.0, 12, "TFLOP/s");
    fputs("</g>\n", file);
}

/* `roofs` are by type, and 0 for one that no point has. Types with one peak share a label. */
static void add_roofs(const struct plot *plot, const double *roofs, const struct axis *x,
                      const struct axis *y)
{
    double gb_per_s = plot->peaks.gb_per_s;
    double highest = 0;
    for (enum number_type type = 0; type < NUMBER_TYPE_COUNT; type++) {
        struct words types = words_type(type);
        bool is_first = roofs[type] > 0;
        for (enum number_type other = 0; other < NUMBER_TYPE_COUNT; other++) {
            if (other == type || roofs[other] != roofs[type])
                continue;
            is_first &= other > type;
            types = words_of("%s, %s", types.text, words_type(other).text);
        }
        if (!is_first)
            continue;
        double at = axis_place(y, roofs[type]);
        add_line(plot->file, "roof", axis_place(x, intensity_of(roofs[type], gb_per_s)), at, RIGHT,
                 at);
        add_text(plot->file, "end", RIGHT, at - 4,
                 words_of("%s: %s", types.text, words_rate(roofs[type]).text).text);
        highest = greater(highest, roofs[type]);
    }
    double lowest = greater(y->low, x->low * gb_per_s / 1000);
    if (highest <= lowest)
        return;
    double from[] = {axis_place(x, intensity_of(lowest, gb_per_s)), axis_place(y, lowest)};
    double to[] = {axis_place(x, intensity_of(highest, gb_per_s)), axis_place(y, highest)};
    add_line(plot->file, "roof", from[0], from[1], to[0], to[1]);
    fprintf(plot->file, "<g transform=\"translate(%.1f %.1f) rotate(%.1f)\">", from[0], from[1],
            atan2(to[1] - from[1], to[0] - from[0]) * 180 / M_PI);
    add_text(plot->file, "start", 16, -5, words_of("%s GB/s", words_rate(gb_per_s).text).text);
    fputs("</g>\n", plot->file);
}

static void add_roofline(const struct plot *plot)
{
    struct axis x = {.low = INFINITY, .high = 0, .from = LEFT, .to = RIGHT};
    struct axis y = {.low = INFINITY, .high = 0, .from = BOTTOM, .to = TOP};
    double roofs[NUMBER_TYPE_COUNT] = {0};
    array_each (point, &plot->points) {
        if (point->tflops <= 0)
            continue;
        axis_include(&x, intensity_of(point->tflops, point->gb_per_s));
        axis_include(&y, point->tflops);
        enum number_type type = rates_type(&point->kernel->rates);
        roofs[type] = plot->peaks.gb_per_s > 0 ? plot->peaks.tflops[type] : 0;
        if (roofs[type] <= 0)
            continue;
        /* Some of the slope and of the flat part is always in view. */
        axis_include(&x, intensity_of(roofs[type] * 2, plot->peaks.gb_per_s));
        axis_include(&x, intensity_of(roofs[type] / 4, plot->peaks.gb_per_s));
        axis_include(&y, roofs[type]);
        axis_include(&y, roofs[type] / 4);
    }
    if (x.low > x.high)
        return;
    fprintf(plot->file, "<svg class=roofs viewBox=\"0 0 %d %d\" aria-label=Roofline>", WIDTH,
            HEIGHT);
    add_axes(plot->file, &x, &y);
    add_roofs(plot, roofs, &x, &y);
    array_each (point, &plot->points)
        if (point->tflops > 0)
            add_point(plot, point, axis_place(&x, intensity_of(point->tflops, point->gb_per_s)),
                      axis_place(&y, point->tflops));
    fputs("</svg>\n", plot->file);
}

/* Kernels without FLOPs have no place on the roofline's axes. */
static void add_strip(const struct plot *plot)
{
    double most = 0;
    array_each (point, &plot->points)
        most = greater(most, point->tflops > 0 ? 0 : point->gb_per_s);
    if (most <= 0)
        return;
    double peak = plot->peaks.gb_per_s;
    double scale = (RIGHT - LEFT) / greater(most, peak);
    fprintf(plot->file, "<svg class=strip viewBox=\"0 0 %d %d\" aria-label=Bandwidth>", WIDTH,
            STRIP_HEIGHT);
    for (int quarter = 0; quarter <= 4; quarter++) {
        double rate = (peak > 0 ? peak : most) * quarter / 4;
        double at = LEFT + scale * rate;
        add_line(plot->file, peak > 0 && quarter == 4 ? "roof" : "grid", at, 0, at, STRIP_BOTTOM);
        add_text(plot->file, "middle", at, STRIP_BOTTOM + 16,
                 quarter ? words_rate(rate).text : "0");
    }
    add_text(plot->file, "middle", (LEFT + RIGHT) / 2.0, STRIP_HEIGHT - 6,
             "GB/s of the kernels whose FLOPs are not counted");
    array_each (point, &plot->points)
        if (point->tflops <= 0)
            add_point(plot, point, LEFT + scale * point->gb_per_s, STRIP_MIDDLE);
    fputs("</svg>\n", plot->file);
}

static void add_list(const struct plot *plot)
{
    int64_t drawn_ns = 0;
    bool has_bound = false;
    array_each (point, &plot->points) {
        drawn_ns += point->kernel->total_ns;
        has_bound |= point->kernel->rates.has_bound;
        if (point - plot->points.items < LISTED_POINTS)
            markup_add(
                plot->file,
                "<p><i class=@></i><a href=\"#@\">@</a><br>@ of the kernels' time: @</p>\n",
                colour_of(plot, point).text, address_of(plot, point).text, name_of(point).text,
                words_share(point->kernel->total_ns, plot->total_ns).text, words_speed(point).text);
    }
    markup_add(
        plot->file,
        "<p>The points have @ of the kernels' time; a larger one has more. Their bytes are "
        "those of the operands, which a kernel may read more than once or find in the cache.@@</p>",
        words_share(drawn_ns, plot->total_ns).text,
        has_bound ? " A ring is an upper bound, from the sizes of the kernel's buffers." : "",
        plot->peaks.gb_per_s > 0 ? "" : " This GPU's limits are not known.");
}

void render_report_rooflines(FILE *file, const struct trace *trace,
                             const struct kernel_table *kernels, const struct report_stalls *stalls)
{
    bool any = false;
    for (uint32_t device = 0; device < trace->devices.count; device++) {
        struct plot plot = {.file = file,
                            .trace = trace,
                            .stalls = stalls,
                            .peaks = peaks_of(&trace->devices.items[device])};
        array_each (kernel, &kernels->rows) {
            if (kernel->op_config->device != device)
                continue;
            double tflops = rates_tflops(&kernel->rates);
            double gb_per_s = rates_gb_per_s(&kernel->rates);
            plot.total_ns += kernel->total_ns;
            if (gb_per_s > 0 && plot.points.count < MOST_POINTS)
                array_push(&plot.points, (struct point){.kernel = kernel,
                                                        .tflops = tflops > 0 ? tflops : 0,
                                                        .gb_per_s = gb_per_s});
        }
        if (!plot.points.count)
            continue;
        fputs(any ? "" : "<h2>Roofline</h2>\n", file);
        any = true;
        markup_add(file, "<h3>@</h3><section class=roofline><div>",
                   words_device(trace, device).text);
        add_roofline(&plot);
        add_strip(&plot);
        fputs("</div><div class=key>", file);
        add_list(&plot);
        fputs("</div></section>\n", file);
        array_free(&plot.points);
    }
}
