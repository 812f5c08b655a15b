/* Other names for a trace. */
#pragma once

/* Returns a new string: "trace.db" becomes "trace.TAG.db". */
char *path_tagged(const char *path, const char *tag);

/* Moves a database to the first free numbered name, and returns that as a new string; or NULL, with
 * errno set. */
char *path_move_aside(const char *path);
