#include "collect/relay.h"

#include "os/terminal.h"

#include <errno.h>
#include <unistd.h>

/* Far more than a collector has credit for. */
enum { WAITING_LIMIT = 16 << 20 };

struct error *relay_take_output(struct relay *relay, struct reader *message)
{
    uint64_t fd = reader_varint(message);
    if ((fd != STDOUT_FILENO && fd != STDERR_FILENO) || relay->waiting.size > WAITING_LIMIT)
        return error_new("the collector sent output that was not asked for");
    buffer_u8(&relay->waiting, (uint8_t)fd);
    buffer_blob(&relay->waiting, reader_bytes(message, message->left));
    return NULL;
}

static bool wants_input(const struct relay *relay, const struct link *link)
{
    return relay->reads_input && !relay->has_output_ended && link_has_credit(link, CHANNEL_IO) &&
           terminal_may_read(STDIN_FILENO);
}

void relay_prepare(const struct relay *relay, const struct link *link, wait_list *waits)
{
    if (wants_input(relay, link))
        wait_list_add(waits, STDIN_FILENO, READY_TO_READ);
    if (relay->waiting.size)
        wait_list_add(waits, relay->waiting.data[0], READY_TO_WRITE);
}

static void send_close(struct link *link, uint8_t fd)
{
    link_send(link, CHANNEL_IO, MESSAGE_IO, (struct bytes){&fd, 1});
}

static void pump_input(struct relay *relay, struct link *link)
{
    if (!wants_input(relay, link) || !fd_is_ready(STDIN_FILENO, READY_TO_READ))
        return;
    SCOPED(buffer) struct buffer body = {0};
    buffer_varint(&body, STDIN_FILENO);
    ssize_t size = fd_read_some(STDIN_FILENO, &body, LINK_PIECE_SIZE);
    if (size > 0) {
        link_send(link, CHANNEL_IO, MESSAGE_IO, buffer_bytes(&body));
        link_spend(link, CHANNEL_IO, (size_t)size);
    } else if (!read_may_continue(size)) {
        relay->reads_input = false;
        send_close(link, STDIN_FILENO);
    }
}

/* The program then gets SIGPIPE, as it would from a local reader that has gone. */
static void break_output(struct relay *relay, struct link *link, int fd, int cause)
{
    const struct collect_listener *listener = relay->listener;
    relay->is_broken[fd] = true;
    send_close(link, (uint8_t)fd);
    SCOPED(heap) char *text = xasprintf("cannot write the program's output: %s", strerror(cause));
    if (cause != EPIPE && listener->notice)
        listener->notice(listener->context, text);
}

/* Returns how many of the bytes are dealt with. */
static size_t write_output(struct relay *relay, struct link *link, int fd, struct bytes bytes)
{
    if (relay->is_broken[fd])
        return bytes.size;
    if (!fd_is_ready(fd, READY_TO_WRITE))
        return 0;
    ssize_t size = fd_write_shared(fd, bytes);
    if (size < 0)
        break_output(relay, link, fd, errno);
    return size < 0 ? bytes.size : (size_t)size;
}

static void pump_output(struct relay *relay, struct link *link)
{
    size_t finished = 0, credit = 0;
    for (struct reader pieces = reader_of(buffer_bytes(&relay->waiting)); pieces.left;) {
        int fd = reader_u8(&pieces);
        struct reader rest = reader_at(reader_blob(&pieces), relay->written);
        size_t size = write_output(relay, link, fd, (struct bytes){rest.next, rest.left});
        credit += size;
        relay->written += size;
        if (size < rest.left)
            break;
        relay->written = 0;
        finished = relay->waiting.size - pieces.left;
    }
    buffer_consume(&relay->waiting, finished);
    link_give_credit(link, CHANNEL_IO, credit);
}

void relay_pump(struct relay *relay, struct link *link)
{
    pump_input(relay, link);
    if (relay->waiting.size)
        pump_output(relay, link);
}

bool relay_is_done(const struct relay *relay)
{
    return relay->has_output_ended && !relay->waiting.size;
}

void relay_cleanup(struct relay *relay)
{
    buffer_cleanup(&relay->waiting);
}
