#include "viewer-cli/render/answers/saved.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/common.h"

#include <string.h>

void render_imported(const struct trace *trace, const char *source, const char *path,
                     const char *moved_to, bool as_json)
{
    struct health health;
    health_of_trace(&health, trace);
    if (as_json) {
        json_begin();
        json_text("source", source);
        json_int("operations", (int64_t)trace->ops.count);
        json_text("moved_to", moved_to);
    }
    char *word = text_shell_word(path);
    char *next_step = text_format(
        "%s from %s%s%s; next: ktrace overlap %s",
        trace->ops.count ? words_count((int64_t)trace->ops.count, "operation", "operations").text
                         : "no GPU work",
        source, moved_to ? "; the earlier one is now " : "", moved_to ? moved_to : "", word);
    render_saved(&health, path, next_step, as_json);
    if (as_json)
        json_end();
    free(next_step);
    free(word);
    health_free(&health);
}

void render_saved(const struct health *health, const char *path, const char *next_step,
                  bool as_json)
{
    if (as_json) {
        json_begin();
        render_health_json(health);
        json_text("output", path);
        json_end();
        return;
    }
    render_health_aside(health);
    char *line = text_format("wrote %s: %s", path, next_step);
    if (strcmp(path, "-") != 0)
        render_error(line, false);
    free(line);
}
