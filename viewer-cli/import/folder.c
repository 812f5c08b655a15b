#include "viewer-cli/import/folder.h"

#include "viewer-cli/import/import.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

bool folder_add_traces(path_list *paths, const char *path, struct error *error)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0 && errno == EACCES)
        return fail(error, "%s: %s", path, strerror(errno));
    if (count < 0) {
        array_push(paths, text_copy(path));
        return true;
    }
    size_t before = paths->count;
    for (int i = 0; i < count; i++) {
        char *file = text_format("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
                                 entries[i]->d_name);
        if (import_recognizes(file))
            array_push(paths, file);
        else
            free(file);
        free(entries[i]);
    }
    free(entries);
    return paths->count > before || fail(error, "%s: the folder holds no trace", path);
}

void folder_free(path_list *paths)
{
    array_each (path, paths)
        free(*path);
    array_free(paths);
}
