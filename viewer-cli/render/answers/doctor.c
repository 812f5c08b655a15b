#include "viewer-cli/render/answers/doctor.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <string.h>

static const char *const results[] = {"ok", "warning", "failed", "skipped"};

void render_doctor_text(const doctor_checks *checks)
{
    static const enum style styles[] = {STYLE_GOOD, STYLE_WARNING, STYLE_BAD, STYLE_FAINT};
    array_each (check, checks) {
        text_wrapped(styles[check->result],
                     words_of("%-8s %-12s ", results[check->result], check->name).text, "%s",
                     check->detail);
        if (check->help)
            text_wrapped(STYLE_FAINT, words_of("%22s", "help: ").text, "%s", check->help);
    }
    array_each (check, checks) {
        if (check->result != CHECK_OK || strcmp(check->name, "agent") != 0)
            continue;
        char *path = text_shell_word(check->detail);
        text_blank();
        text_line("To record without \"ktrace run\":");
        text_line("export CUDA_INJECTION64_PATH=%s", path);
        free(path);
    }
}

void render_doctor_json(const doctor_checks *checks)
{
    json_begin();
    json_array("checks");
    array_each (check, checks) {
        json_object(NULL);
        json_text("name", check->name);
        json_text("result", results[check->result]);
        json_text("detail", check->detail);
        json_text("help", check->help);
        json_object_end();
    }
    json_array_end();
    json_end();
}
