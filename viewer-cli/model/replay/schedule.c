#include "viewer-cli/model/replay/schedule.h"

void schedule_free(struct schedule *schedule)
{
    free(schedule->start_ns);
    free(schedule->end_ns);
    free(schedule->order);
    free(schedule->queue);
}
