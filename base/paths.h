/* A trace's files, and other names for them. */
#pragma once

/* Returns a new string: "trace.db" becomes "trace.TAG.db". */
char *path_tagged(const char *path, const char *tag);

/* Moves a database to the first free numbered name, and returns that as a new string; or NULL, with
 * errno set. */
char *path_move_aside(const char *path);

/* Removes a database with its side files. */
void path_remove(const char *path);
