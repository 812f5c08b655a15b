#include "viewer-cli/commands/inputs.h"

#include "base/number.h"
#include "viewer-cli/render/answers/several.h"

static int handle_several(struct invocation *invocation, const path_list *paths,
                          input_handler *handle, void *context)
{
    struct error worst = {""};
    int worst_status = STATUS_DONE;
    bool any_done = false;
    render_several_begin(invocation->as_json);
    array_each (path, paths) {
        render_several_next(*path, path == paths->items, invocation->as_json);
        int status = handle(invocation, *path, context);
        render_several_conclude(invocation->error.text, invocation->as_json);
        any_done |= status < STATUS_USAGE;
        if (status != STATUS_USAGE ? status > worst_status : !any_done && !worst_status) {
            worst = invocation->error;
            worst_status = status;
        }
        invocation->error.text[0] = '\0';
    }
    render_several_end(invocation->as_json);
    if (worst_status == STATUS_USAGE && any_done)
        return STATUS_DONE;
    invocation->error = worst;
    invocation->as_json = false; /* the document is written, with its errors in it */
    return worst_status;
}

bool inputs_list(struct invocation *invocation, bool with_strays, path_list *paths)
{
    bool takes_many = invocation->command->traits & COMMAND_MANY_TRACES;
    int count = takes_many ? invocation->operand_count : (int)min64(invocation->operand_count, 1);
    if (!count)
        array_push(paths, text_copy("trace.db"));
    for (int i = 0; i < count; i++)
        if (!(with_strays ? folder_add_files : folder_add_traces)(paths, invocation->operands[i],
                                                                  &invocation->error))
            return false;
    return true;
}

int inputs_each(struct invocation *invocation, input_handler *handle, void *context)
{
    path_list paths = {0};
    int status = STATUS_BAD_INPUT;
    if (inputs_list(invocation, false, &paths))
        status = paths.count == 1 ? handle(invocation, paths.items[0], context)
                                  : handle_several(invocation, &paths, handle, context);
    folder_free(&paths);
    return status;
}
