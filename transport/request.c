#include "transport/request.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct request_path {
    char text[64];
};

static struct request_path path_of(int pid)
{
    struct request_path path;
    snprintf(path.text, sizeof path.text, "/dev/shm/ktrace-attach-%u-%d", geteuid(), pid);
    return path;
}

static bool is_private(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() && !(status->st_mode & 077);
}

static int open_private(int pid, int access)
{
    struct request_path path = path_of(pid);
    struct stat status;
    if (lstat(path.text, &status) != 0 || !is_private(&status))
        return -1;
    int descriptor = open(path.text, access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && is_private(&status)))
        return descriptor;
    close(descriptor);
    return -1;
}

static bool write_and_close(int descriptor, const struct request *request)
{
    bool ok = write(descriptor, request, sizeof *request) == sizeof *request;
    close(descriptor);
    return ok;
}

bool request_reserve(int pid, struct request *request, struct error *error)
{
    if (request_read(pid, request))
        return fail(error, "another \"ktrace attach\" (pid %d) is recording it", request->asker);
    *request = (struct request){.id = clock_now_ns(), .asker = getpid()};
    request_withdraw(pid);
    struct request_path path = path_of(pid);
    int descriptor = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (descriptor >= 0 && write_and_close(descriptor, request)) ||
           fail(error, "cannot write %s: %s", path.text, strerror(errno));
}

void request_withdraw(int pid)
{
    unlink(path_of(pid).text);
}

bool request_read(int pid, struct request *request)
{
    int descriptor = open_private(pid, O_RDONLY);
    if (descriptor < 0)
        return false;
    *request = (struct request){0};
    bool is_whole =
        read(descriptor, request, sizeof *request) >= (ssize_t)offsetof(struct request, cadence);
    close(descriptor);
    request->output[sizeof request->output - 1] = '\0';
    request->terms[sizeof request->terms - 1] = '\0';
    request->message.text[sizeof request->message.text - 1] = '\0';
    return is_whole && request->asker > 0 && kill(request->asker, 0) == 0;
}

void request_update(int pid, const struct request *request)
{
    struct request standing;
    int descriptor = request_read(pid, &standing) && standing.id == request->id
                         ? open_private(pid, O_WRONLY)
                         : -1;
    if (descriptor >= 0)
        write_and_close(descriptor, request);
}
