/* The trace file: claiming its path without losing what was there, and leaving it as one file. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>
#include <sys/types.h>

struct output {
    char *path;         /* canonical */
    char *shown;        /* as the user would type it */
    char *identity;     /* the same under any mount of its folder, and for no other file or terms */
    char *moved_to;     /* where an earlier file went, as the user would type it; or NULL */
    char *mark;         /* the link that says which host is writing; or NULL */
    bool was_taken;     /* the path that was asked for, by another collector */
    bool was_displaced; /* moved or deleted by someone else */
    ino_t log;          /* the write-ahead log's */
    int lock;
    sqlite3 *database;
};

/* Resolves `path`, which need not exist yet. Touches nothing. For `terms`, see plan_terms. */
bool output_resolve(struct output *output, const char *path, const char *terms,
                    struct error *error);

/* Moves an earlier file to a numbered name, then creates, locks and opens the new one. If
 * another collector is writing that path, takes one with this host's name in it instead. */
bool output_claim(struct output *output, struct error *error);

/* Moves what is committed from the log into the file, so that a copy of that alone has it. */
void output_checkpoint(struct output *output);

/* Takes the trace's new name if it was moved, and fails if it was deleted. */
bool output_follow(struct output *output, struct error *error);

/* Closes the database and lets go of the lock. The names stay valid. */
void output_close(struct output *output);

/* Closes and removes a file that never became a trace. */
void output_abandon(struct output *output);

void output_free(struct output *output);
