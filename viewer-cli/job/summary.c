#include "viewer-cli/job/summary.h"

void rank_free(struct rank *rank)
{
    free(rank->whereabouts);
    array_free(&rank->memberships);
    array_free(&rank->members);
    array_free(&rank->kernels);
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
        array_free(&rank->predecessors[variant]);
    array_free(&rank->scales);
    array_each (use, &rank->uses) {
        free(use->name);
        free(use->site);
    }
    array_free(&rank->uses);
}

void summary_free(struct summary *summary)
{
    array_each (rank, &summary->ranks)
        rank_free(rank);
    array_free(&summary->ranks);
    health_free(&summary->health);
    free(summary->path);
    free(summary->failure);
    free(summary->host);
    free(summary->scenario_error);
}
