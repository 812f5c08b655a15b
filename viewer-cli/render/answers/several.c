#include "viewer-cli/render/answers/several.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"

void render_several_begin(bool as_json)
{
    if (!as_json)
        return;
    json_begin();
    json_array("traces");
}

void render_several_next(const char *path, bool is_first, bool as_json)
{
    if (as_json) {
        json_object(NULL);
        json_text("trace", path);
        return;
    }
    if (!is_first)
        text_blank();
    text_wrapped(STYLE_STRONG, "== ", "%s", path);
}

void render_several_conclude(const char *error, bool as_json)
{
    if (*error && as_json)
        json_text("error", error);
    else if (*error)
        text_wrapped(STYLE_WARNING, "left out: ", "%s", error);
    if (as_json)
        json_object_end();
}

void render_several_end(bool as_json)
{
    if (!as_json)
        return;
    json_array_end();
    json_end();
}
