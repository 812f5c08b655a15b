#pragma once

#include "base/array.h"
#include "base/error.h"

typedef ARRAY(char *) path_list;

/* Adds `path` or, if that is a folder, the traces in it, in natural order of name. Fails for a
 * folder that has none. */
bool folder_add_traces(path_list *paths, const char *path, struct error *error);

/* The same, with a folder's other files too. */
bool folder_add_files(path_list *paths, const char *path, struct error *error);

void folder_free(path_list *paths);
