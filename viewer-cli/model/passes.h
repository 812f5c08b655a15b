/* The steps of model_build, in their order. Each relies on those before it. */
#pragma once

#include "viewer-cli/model/model.h"

/* captures.c: the calls that only added to a graph. */
void captures_find(struct model *model);

/* threads.c: the order of each thread's calls, and where one thread hands work to another. */
void threads_link(struct model *model);

/* devices.c: footprints, channels, copy engines and copy speeds. */
void devices_survey_limits(struct model *model);
void devices_survey(struct model *model);

/* stalls.c: what each call and pause was spent on, and what it may have been waiting for. */
void stalls_classify(struct model *model);

/* links.c: the edges of graphs, and with guesses.c what an imported trace leaves out. */
void links_find(struct model *model);

/* recorded.c: when each node of the graph was done, and which calls really waited. */
void recorded_times_settle(struct model *model);

/* gates.c: each operation's last gate. Those that waited for the host get CAUSE_LAUNCH_BOUND. */
void gates_find(struct model *model);

/* lateness.c: follows the thread back, for the operations that waited for the host. */
void lateness_blame(struct model *model);

/* devices.c: the usual delays between a gate and a start. */
void devices_measure_latencies(struct model *model);
