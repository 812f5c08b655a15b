/* What a reader should know before trusting the analysis of a job. */
#pragma once

#include "viewer-cli/job/job.h"

/* Fills in the job's health and missing ranks, and adds its notes. */
void notes_add(struct job *job);

/* Whether the like of a trace's warning is among those that all the traces share. */
bool notes_have_said(const struct job *job, const char *warning);

/* Returns a new string: "0-3, 6, 8", cut short if it is long. The numbers must ascend. */
char *notes_list_numbers(const int64_t *numbers, size_t count);
