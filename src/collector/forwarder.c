#include "collector/forwarder.h"

#include "base/io.h"

#include <sys/ioctl.h>
#include <unistd.h>

void forwarder_take_input(struct forwarder *forwarder, struct reader *message)
{
    uint64_t standard = reader_varint(message);
    if (standard == STDOUT_FILENO || standard == STDERR_FILENO) {
        forwarder->is_unwanted[standard] = true;
        return;
    }
    forwarder->input_has_ended |= !message->left;
    buffer_append(&forwarder->input, reader_bytes(message, message->left));
}

void forwarder_prepare(const struct forwarder *forwarder, const struct program *program,
                       const struct link *link, poll_list *waits)
{
    if (forwarder->input.size)
        poll_list_add(waits, program->pipes[STDIN_FILENO], POLLOUT);
    for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++)
        if (link_has_credit(link, CHANNEL_IO) &&
            (!forwarder->is_closing || forwarder->left_to_send[standard]))
            poll_list_add(waits, program->pipes[standard], POLLIN);
}

/* Input that the program has stopped taking earns no credit, so the host stops reading it. */
static void pump_input(struct forwarder *forwarder, int *pipe, struct link *link)
{
    size_t before = forwarder->input.size;
    if (*pipe < 0)
        return;
    bool is_open = fd_write_some(*pipe, &forwarder->input);
    link_give_credit(link, CHANNEL_IO, before - forwarder->input.size);
    if (!is_open || (forwarder->input_has_ended && !forwarder->input.size))
        fd_cleanup(pipe);
}

static void pump_output(struct forwarder *forwarder, int standard, struct program *program,
                        struct link *link)
{
    int *pipe = &program->pipes[standard];
    size_t *left = &forwarder->left_to_send[standard];
    size_t limit = forwarder->is_closing ? MIN(*left, LINK_PIECE_SIZE) : LINK_PIECE_SIZE;
    if (forwarder->is_unwanted[standard] && *pipe >= 0) {
        program_break_output(program, standard);
        *left = 0;
    }
    if (*pipe < 0 || !limit || !link_has_credit(link, CHANNEL_IO))
        return;
    SCOPED(buffer) struct buffer body = {0};
    buffer_varint(&body, (uint64_t)standard);
    ssize_t size = fd_read_some(*pipe, &body, limit);
    if (size > 0) {
        link_send(link, CHANNEL_IO, MESSAGE_IO, buffer_bytes(&body));
        link_spend(link, CHANNEL_IO, (size_t)size);
    }
    *left -= size > 0 ? MIN(*left, (size_t)size) : *left;
    if (!read_may_continue(size))
        fd_cleanup(pipe);
}

void forwarder_pump(struct forwarder *forwarder, struct program *program, struct link *link)
{
    pump_input(forwarder, &program->pipes[STDIN_FILENO], link);
    for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++)
        pump_output(forwarder, standard, program, link);
    if (forwarder->is_closing && !forwarder->has_closed &&
        !forwarder->left_to_send[STDOUT_FILENO] && !forwarder->left_to_send[STDERR_FILENO]) {
        link_send(link, CHANNEL_IO, MESSAGE_IO_ENDED, (struct bytes){0});
        forwarder->has_closed = true;
    }
}

void forwarder_close(struct forwarder *forwarder, const struct program *program)
{
    forwarder->is_closing = true;
    for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++) {
        int waiting = 0;
        ioctl(program->pipes[standard], FIONREAD, &waiting);
        forwarder->left_to_send[standard] = (size_t)waiting;
    }
}
