#include "viewer-cli/render/ranks.h"

#include "viewer-cli/commands/study.h"

struct gathered {
    struct ranks ranks;
    struct health health;
};

static int gather(struct invocation *invocation, const struct study *study, void *context)
{
    (void)invocation;
    struct gathered *gathered = context;
    ranks_add(&gathered->ranks, &study->model, study->selected, study->shell_path);
    health_merge(&gathered->health, &study->health, study->shell_path);
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    struct gathered gathered = {.health.is_complete = true};
    int status = study_gather(invocation, gather, &gathered);
    if (status == STATUS_DONE) {
        ranks_compare(&gathered.ranks);
        (invocation->as_json ? render_ranks_json : render_ranks_text)(&gathered.health,
                                                                      &gathered.ranks);
    }
    ranks_free(&gathered.ranks);
    health_free(&gathered.health);
    return status;
}

const struct command ranks_command = {
    .name = "ranks",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY,
    .summary = "which rank the others wait for, and what it was doing",
    .details =
        "Compares the processes of a trace, of several, or of a folder. The late rank is the one "
        "whose NCCL kernels are shortest, which needs no clock across hosts. The first fifth of "
        "the collectives is left out as warm-up.",
    .example = "ktrace ranks traces/",
    .run = run,
};
