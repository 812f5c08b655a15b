/* kcollect: started by an agent or by `ktrace run` with a ring to drain. It has no terminal, so all
 * that it has to say goes back through the rings. */
#include "collector/drain.h"
#include "collector/election.h"
#include "transport/launch.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2
};

/* A pipe that we held open would keep `./app | cat` from ending. */
static void close_inherited_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        long descriptor = strtol(entry->d_name, NULL, 10);
        if (descriptor > LAUNCH_RING_DESCRIPTOR && descriptor != dirfd(folder))
            close((int)descriptor);
    }
    if (folder)
        closedir(folder);
    int nothing = open("/dev/null", O_RDWR);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        if (nothing < 0 || dup2(nothing, standard) < 0)
            close(standard);
    if (nothing > STDERR_FILENO)
        close(nothing);
}

/* A scheduler ends a job by signalling all its processes. The collector outlasts that, to store
 * the program's last records, and ends when the program does. */
static void ignore_signals(void)
{
    static const int ignored[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
        signal(ignored[i], SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool serve(const char *path, const char *terms, struct ring_reader reader)
{
    struct output output;
    struct error error;
    int listener = -1;
    enum election_outcome outcome = ELECTION_FAILED;
    if (output_resolve(&output, path, terms, &error))
        outcome = election_enter(&output, LAUNCH_RING_DESCRIPTOR, &listener, &error);
    close(LAUNCH_RING_DESCRIPTOR);

    bool ok = outcome == ELECTION_JOINED;
    if (outcome == ELECTION_WON && output_claim(&output, &error)) {
        const char *records_path = getenv("KAGENT_RECORDS");
        ok = drain_all(&output, listener, reader,
                       records_path && *records_path ? records_path : NULL);
    } else if (!ok) {
        output_abandon(&output);
        ring_conclude(reader.ring, RING_FAILED, error.text);
    }
    output_free(&output);
    return ok;
}

int main(int argc, char **argv)
{
    struct ring_reader reader;
    struct error error;
    if (argc < 3 || argc > 4 || strcmp(argv[1], "--serve") != 0) {
        fputs("kcollect " KTRACE_VERSION " writes traces for libkagent.so, which starts it.\n"
              "To record a program: ktrace run -- ./app\n",
              stderr);
        return EXIT_USAGE;
    }
    if (!ring_reader_open(&reader, LAUNCH_RING_DESCRIPTOR, &error)) {
        fprintf(stderr, "kcollect: %s\n", error.text);
        return EXIT_FAILURE;
    }
    close_inherited_descriptors();
    ignore_signals();
    return serve(argv[2], argc > 3 ? argv[3] : "", reader) ? EXIT_SUCCESS : EXIT_FAILURE;
}
