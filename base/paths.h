/* A trace's files, and other names for them. */
#pragma once

#include <stdbool.h>

/* Returns a new string: "trace.db" becomes "trace.TAG.db". */
char *path_tagged(const char *path, const char *tag);

/* Moves a database to the first free numbered name, and returns that as a new string; or NULL, with
 * errno set. */
char *path_move_aside(const char *path);

/* While a collector writes a trace, a link beside that names its host. Returns the link's path as a
 * new string. */
char *path_of_mark(const char *path);

/* `host` holds HOST_NAME_MAX + 1 bytes. Returns false if there is no such link. */
bool path_read_mark(const char *path, char *host);

void path_remove_side_files(const char *path);

/* Removes a database with its side files. */
void path_remove(const char *path);
