/* A file that appears under its name whole or not at all, however the program ends. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct outfile {
    FILE *file;
    char *path;      /* NULL where it is written in place: a pipe, a device or, for "-", stdout */
    char *temporary; /* its name meanwhile, on a disk that has no nameless files */
};

/* A private one is for its owner alone, as a trace is. Others follow the umask. */
bool outfile_open(struct outfile *out, const char *path, bool is_private, struct error *error);

/* Replaces whatever has that name. With `moved_to`, moves that aside instead, and gives its new
 * name as a new string or NULL. */
bool outfile_commit(struct outfile *out, char **moved_to, struct error *error);

void outfile_discard(struct outfile *out);

/* Creates a private file in TMPDIR, and returns its descriptor or -1. `path` receives a new string.
 */
int outfile_scratch(char **path, struct error *error);
