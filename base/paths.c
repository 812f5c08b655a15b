#include "base/paths.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const side_files[] = {"-wal", "-shm", "-journal"};

char *path_tagged(const char *path, const char *tag)
{
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    if (!dot || dot == name)
        dot = name + strlen(name);
    return text_format("%.*s.%s%s", (int)(dot - path), path, tag, dot);
}

static bool rename_without_replacing(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL && errno != ENOSYS)
        return false;
    /* Network file systems lack the flag. */
    struct stat status;
    if (lstat(to, &status) != 0)
        return rename(from, to) == 0;
    errno = EEXIST;
    return false;
}

/* A trace whose collector was killed keeps its latest rows in a side file. */
static void move_side_files(const char *from, const char *to)
{
    for (size_t i = 0; i < COUNT_OF(side_files); i++) {
        char *old_name = text_format("%s%s", from, side_files[i]);
        char *new_name = text_format("%s%s", to, side_files[i]);
        rename(old_name, new_name);
        free(old_name);
        free(new_name);
    }
}

char *path_move_aside(const char *path)
{
    for (unsigned number = 1;; number++) {
        char tag[16];
        snprintf(tag, sizeof tag, "%u", number);
        char *target = path_tagged(path, tag);
        if (rename_without_replacing(path, target)) {
            move_side_files(path, target);
            return target;
        }
        int failure = errno;
        free(target);
        errno = failure;
        if (failure != EEXIST)
            return NULL;
    }
}

char *path_of_mark(const char *path)
{
    return text_format("%s-host", path);
}

bool path_read_mark(const char *path, char *host)
{
    char *mark = path_of_mark(path);
    ssize_t length = readlink(mark, host, HOST_NAME_MAX);
    host[length > 0 ? length : 0] = '\0';
    free(mark);
    return length > 0;
}

void path_remove_side_files(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(side_files); i++) {
        char *name = text_format("%s%s", path, side_files[i]);
        unlink(name);
        free(name);
    }
}

void path_remove(const char *path)
{
    unlink(path);
    path_remove_side_files(path);
}
