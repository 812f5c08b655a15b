#include "viewer-cli/import/folder.h"

#include "viewer-cli/import/import.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

/* SQLite keeps files of its own beside a trace that is being written. */
static bool is_plain_file(const char *path)
{
    struct stat status;
    return fnmatch("@(.*|*-wal|*-shm|*-journal)", basename(path), FNM_EXTMATCH) != 0 &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

static bool add_files(path_list *paths, const char *path, bool (*is_wanted)(const char *path),
                      struct error *error)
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
    struct error why_none;
    error_set(&why_none, "%s: the folder holds no trace", path);
    for (int i = 0; i < count; i++) {
        char *file = text_format("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
                                 entries[i]->d_name);
        const char *refusal = paths->count == before ? import_refusal(file) : NULL;
        if (refusal)
            error_set(&why_none, "%s: %s", file, refusal);
        if (is_wanted(file))
            array_push(paths, file);
        else
            free(file);
        free(entries[i]);
    }
    free(entries);
    return paths->count > before || fail(error, "%s", why_none.text);
}

bool folder_add_traces(path_list *paths, const char *path, struct error *error)
{
    return add_files(paths, path, import_recognizes, error);
}

bool folder_add_files(path_list *paths, const char *path, struct error *error)
{
    return add_files(paths, path, is_plain_file, error);
}

void folder_free(path_list *paths)
{
    array_each (path, paths)
        free(*path);
    array_free(paths);
}
