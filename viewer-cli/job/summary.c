#include "viewer-cli/job/summary.h"

static void rank_free(struct rank *rank)
{
    free(rank->whereabouts);
    array_free(&rank->memberships);
    array_free(&rank->seats);
    array_free(&rank->arrivals);
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
        array_free(&rank->leads[variant]);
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
    free(summary->misfit);
}
