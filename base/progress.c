#include "base/progress.h"

#include "base/clock.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define QUIET_NS (400 * MILLISECOND_NS)
#define PERIOD_NS (100 * MILLISECOND_NS)

enum {
    BAR_COLUMNS = 30
};

static int64_t due_ns; /* 0 before the first call */
static bool is_shown;

void progress_show(const char *label, int64_t done, int64_t total)
{
    static const char bar[] = "==============================";
    int64_t now_ns = clock_now_ns();
    if (!due_ns)
        due_ns = isatty(STDERR_FILENO) ? now_ns + QUIET_NS : INT64_MAX;
    if (now_ns < due_ns)
        return;
    due_ns = now_ns + PERIOD_NS;
    is_shown = true;
    double share = (double)clamp64(done, 0, total) / (double)max64(total, 1);
    if (total)
        fprintf(stderr, "\r\033[K%s [%-*.*s] %.0f%%", label, BAR_COLUMNS,
                (int)(share * BAR_COLUMNS), bar, 100 * share);
    else
        fprintf(stderr, "\r\033[K%s...", label);
}

void progress_clear(void)
{
    if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = false;
}
