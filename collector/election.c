#include "collector/election.h"

#include "base/clock.h"
#include "base/intern.h"

#include <errno.h>
#include <inttypes.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PATIENCE_NS (10 * SECOND_NS)

struct address {
    struct sockaddr_un name;
    socklen_t size;
};

/* One byte, with room for one descriptor beside it. */
struct parcel {
    char byte;
    struct iovec data;
    struct msghdr message;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct address address_of(const char *identity)
{
    struct address address = {.name.sun_family = AF_UNIX};
    int length =
        snprintf(address.name.sun_path + 1, sizeof address.name.sun_path - 1,
                 "ktrace-%u-%016" PRIx64, geteuid(), hash_bytes(identity, strlen(identity)));
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return address;
}

static void parcel_init(struct parcel *parcel)
{
    memset(parcel, 0, sizeof *parcel);
    parcel->data = (struct iovec){&parcel->byte, 1};
    parcel->message = (struct msghdr){.msg_iov = &parcel->data,
                                      .msg_iovlen = 1,
                                      .msg_control = parcel->control,
                                      .msg_controllen = sizeof parcel->control};
}

static bool peer_is_same_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

/* Returns whether the collector confirmed. One that is just closing does not. */
static bool hand_over(int connection, int ring_descriptor)
{
    struct parcel parcel;
    parcel_init(&parcel);
    struct cmsghdr *control = (struct cmsghdr *)parcel.control;
    *control = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &ring_descriptor, sizeof(int));
    return sendmsg(connection, &parcel.message, MSG_NOSIGNAL) == 1 &&
           recv(connection, &parcel.byte, 1, 0) == 1;
}

static bool try_to_join(const struct address *address, int ring_descriptor)
{
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return false;
    bool joined =
        connect(connection, (const struct sockaddr *)&address->name, address->size) == 0 &&
        peer_is_same_user(connection) && hand_over(connection, ring_descriptor);
    close(connection);
    return joined;
}

/* Returns the listening socket, or a negated errno. */
static int try_to_listen(const struct address *address)
{
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -errno;
    if (bind(listener, (const struct sockaddr *)&address->name, address->size) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int failure = errno;
    close(listener);
    return -failure;
}

enum election_outcome election_enter(const struct output *output, int ring_descriptor,
                                     int *listener, struct error *error)
{
    struct address address = address_of(output->identity);
    int64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    do {
        *listener = try_to_listen(&address);
        if (*listener >= 0)
            return ELECTION_WON;
        if (*listener != -EADDRINUSE) {
            error_set(error, "the collector cannot open its local socket: %s",
                      strerror(-*listener));
            return ELECTION_FAILED;
        }
        if (try_to_join(&address, ring_descriptor))
            return ELECTION_JOINED;
        clock_sleep(5 * MILLISECOND_NS);
    } while (clock_now_ns() < deadline_ns);
    error_set(error, "cannot reach the collector that is writing %s", output->shown);
    return ELECTION_FAILED;
}

static int take_descriptor(int connection)
{
    /* The sender writes right after it connects; the limit keeps a stopped one from stalling us. */
    struct timeval limit = {.tv_usec = 200000};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    struct parcel parcel;
    parcel_init(&parcel);
    if (recvmsg(connection, &parcel.message, MSG_CMSG_CLOEXEC) != 1)
        return -1;
    struct cmsghdr *control = CMSG_FIRSTHDR(&parcel.message);
    if (!control || control->cmsg_type != SCM_RIGHTS || control->cmsg_len != CMSG_LEN(sizeof(int)))
        return -1;
    int descriptor;
    memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
    send(connection, &parcel.byte, 1, MSG_NOSIGNAL);
    return descriptor;
}

int election_receive(int listener)
{
    int descriptor = -1;
    int connection;
    while (descriptor < 0 && (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
        if (peer_is_same_user(connection))
            descriptor = take_descriptor(connection);
        close(connection);
    }
    return descriptor;
}
