#include "viewer-cli/model/cause.h"

#include <string.h>

static const struct cause_info causes[CAUSE_COUNT] = {
#define CAUSE(id, name, traits, tie_rank, problem, summary, note, outside, help, python_help, \
              replay, explanation)                                                            \
    [id] = {name,    traits, tie_rank,    problem, summary,    note,                          \
            outside, help,   python_help, replay,  explanation},
#include "viewer-cli/model/cause_rows.h"
#undef CAUSE
};

const struct cause_info *cause_info(enum cause cause)
{
    return &causes[cause];
}

enum cause cause_named(const char *name)
{
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        if (strcmp(causes[cause].name, name) == 0)
            return cause;
    return CAUSE_NONE;
}

cause_set causes_with(enum cause_trait trait)
{
    cause_set set = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        set |= cause_has(cause, trait) ? CAUSE_BIT(cause) : 0;
    return set;
}
