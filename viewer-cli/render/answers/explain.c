#include "viewer-cli/render/answers/explain.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/note_fields.h"

static const char *caveat_of(const struct cause_info *info)
{
    if (info->traits & CAUSE_IS_CEILING)
        return "; the gain is an upper bound";
    return info->traits & CAUSE_ORDERS ? "; work that names a common buffer stays in order" : "";
}

void render_explain_text(enum cause cause)
{
    if (!cause) {
        text_line("An operation waited, or ran long, because:");
        for (cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
            text_wrapped(STYLE_STRONG, words_of("  %-17s", cause_info(cause)->name).text, "%s",
                         cause_info(cause)->summary);
        text_blank();
        text_line("more: ktrace explain CAUSE");
        return;
    }
    const struct cause_info *info = cause_info(cause);
    text_wrapped(STYLE_STRONG, words_of("%s: ", info->name).text, "%s %s.",
                 cause_has(cause, CAUSE_IN_KERNEL) ? "time was lost because"
                                                   : "the operation waited because",
                 info->summary);
    text_blank();
    text_wrapped(STYLE_PLAIN, "", "%s", info->explanation);
    text_blank();
    char *help = note_fill(NULL, NULL, info->help);
    text_wrapped(STYLE_FAINT, "  help: ", "%s", help);
    free(help);
    if (info->torch_help)
        text_wrapped(STYLE_FAINT, " torch: ", "%s", info->torch_help);
    if (!(info->traits & CAUSE_NO_FIX))
        text_wrapped(STYLE_FAINT, "replay: ", "%s%s", info->replay, caveat_of(info));
}

static void cause_json(const struct cause_info *info)
{
    json_text("cause", info->name);
    json_text("summary", info->summary);
    json_text("explanation", info->explanation);
    char *help = note_fill(NULL, NULL, info->help);
    json_text("help", help);
    free(help);
    json_text("replay", info->traits & CAUSE_NO_FIX ? NULL : info->replay);
}

void render_explain_json(enum cause cause)
{
    json_begin();
    if (cause) {
        cause_json(cause_info(cause));
    } else {
        json_array("causes");
        for (cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
            json_object(NULL);
            cause_json(cause_info(cause));
            json_object_end();
        }
        json_array_end();
    }
    json_end();
}

void render_explain_markdown(void)
{
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        const struct cause_info *info = cause_info(cause);
        text_blank();
        text_line("## %s", info->name);
        text_blank();
        text_wrapped(STYLE_PLAIN, "", "%s because %s. %s",
                     cause_has(cause, CAUSE_IN_KERNEL) ? "Time was lost" : "The operation waited",
                     info->summary, info->explanation);
        text_blank();
        char *help = note_fill(NULL, NULL, info->help);
        text_wrapped(STYLE_PLAIN, "- ", "**Fix:** %s.", help);
        free(help);
        if (info->torch_help)
            text_wrapped(STYLE_PLAIN, "- ", "**In PyTorch:** %s.", info->torch_help);
        if (!(info->traits & CAUSE_NO_FIX))
            text_wrapped(STYLE_PLAIN, "- ", "**In the replay:** %s%s.", info->replay,
                         caveat_of(info));
    }
}
