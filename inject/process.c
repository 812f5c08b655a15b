#include "inject/process.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

/* Returns a new string: the first line of /proc/PID/FILE that `accepts`, or NULL. */
static char *find_line(int pid, const char *file,
                       bool (*accepts)(const char *line, const void *wanted), const void *wanted)
{
    char *path = text_format("/proc/%d/%s", pid, file);
    FILE *lines = fopen(path, "re");
    free(path);
    char *line = NULL;
    size_t capacity = 0;
    bool is_found = false;
    while (lines && !is_found && getline(&line, &capacity, lines) >= 0)
        is_found = accepts(line, wanted);
    if (lines)
        fclose(lines);
    if (is_found)
        return line;
    free(line);
    return NULL;
}

static bool holds_text(const char *line, const void *text)
{
    return strstr(line, text);
}

static bool has_key(const char *line, const void *key)
{
    size_t length = strlen(key);
    return strncmp(line, key, length) == 0 && (line[length] == ':' || line[length] == '\n');
}

static bool holds_address(const char *line, const void *address)
{
    char *end;
    uint64_t start = strtoull(line, &end, 16);
    return start <= *(const uint64_t *)address &&
           *(const uint64_t *)address < strtoull(end + 1, NULL, 16);
}

static bool exists(char *line)
{
    bool is_found = line;
    free(line);
    return is_found;
}

thread_list process_threads(int pid)
{
    thread_list threads = {0};
    char *path = text_format("/proc/%d/task", pid);
    DIR *folder = opendir(path);
    free(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (*entry->d_name != '.')
            array_push(&threads, (int)strtol(entry->d_name, NULL, 10));
    if (folder)
        closedir(folder);
    return threads;
}

bool process_is_running(int pid)
{
    int64_t threads = process_status(pid, "Threads");
    return threads > 1 ||
           (threads == 1 && !exists(find_line(pid, "status", holds_text, "State:\tZ")));
}

bool process_has_thread(int pid, const char *name)
{
    thread_list threads = process_threads(pid);
    bool is_found = false;
    array_each (thread, &threads)
        is_found = is_found || exists(find_line(*thread, "comm", has_key, name));
    array_free(&threads);
    return is_found;
}

bool process_has_library(int pid, const char *name)
{
    return exists(find_line(pid, "maps", holds_text, name));
}

int64_t process_status(int pid, const char *field)
{
    char *line = find_line(pid, "status", has_key, field);
    int64_t number = line ? strtoll(line + strlen(field) + 1, NULL, 10) : -1;
    free(line);
    return number;
}

uint64_t process_room_below(int pid, uint64_t address)
{
    char *line = find_line(pid, "maps", holds_address, &address);
    uint64_t room = !line                     ? 0
                    : strstr(line, "[stack]") ? UINT64_MAX
                                              : address - strtoull(line, NULL, 16);
    free(line);
    return room;
}
