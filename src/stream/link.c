#include "stream/link.h"

#include "base/io.h"

enum { CREDIT_WINDOW = 256 << 10, READ_SIZE = 64 << 10 };

/* With tildes avoided, this byte and the tilde travel as this byte and a letter. */
enum { ESCAPE = 0x7d, ESCAPED_ESCAPE = 'e', ESCAPED_TILDE = 't', ESCAPED_NOTHING = 'n' };

void link_open(struct link *link, int in_fd, int out_fd)
{
    *link = (struct link){.in_fd = in_fd, .out_fd = out_fd};
    link->heard_ns = link->spoke_ns = link->checked_ns = monotonic_ns();
    fd_set_nonblocking(in_fd);
    fd_set_nonblocking(out_fd);
}

/* No chunk starts with the escape byte, so the other side can tell from the first that it gets. */
void link_avoid_tildes(struct link *link)
{
    link->escapes_output = true;
    buffer_u8(&link->sending, ESCAPE);
    buffer_u8(&link->sending, ESCAPED_NOTHING);
}

static void append_escaped(struct buffer *out, struct bytes bytes)
{
    for (size_t at = 0; at < bytes.size; at++) {
        uint8_t byte = bytes.data[at];
        if (byte == ESCAPE || byte == '~') {
            buffer_u8(out, ESCAPE);
            byte = byte == ESCAPE ? ESCAPED_ESCAPE : ESCAPED_TILDE;
        }
        buffer_u8(out, byte);
    }
}

/* Undoes the escapes in what has just arrived, if the very first byte announced any. */
static void unescape_from(struct link *link, size_t start)
{
    struct buffer *received = &link->received;
    if (link->input == INPUT_UNKNOWN)
        link->input = received->data[0] == ESCAPE ? INPUT_ESCAPED : INPUT_PLAIN;
    if (link->input == INPUT_PLAIN)
        return;
    size_t kept = start;
    for (size_t at = start; at < received->size; at++) {
        uint8_t byte = received->data[at];
        bool follows_escape = link->input == INPUT_AFTER_ESCAPE;
        link->input = byte == ESCAPE ? INPUT_AFTER_ESCAPE : INPUT_ESCAPED;
        if (follows_escape && byte != ESCAPED_NOTHING)
            received->data[kept++] = byte == ESCAPED_TILDE ? '~' : ESCAPE;
        else if (!follows_escape && byte != ESCAPE)
            received->data[kept++] = byte;
    }
    received->size = kept;
}

void link_cleanup(struct link *link)
{
    buffer_cleanup(&link->received);
    buffer_cleanup(&link->sending);
    FOR_EACH_IN_ARRAY (channel, link->channels)
        buffer_cleanup(&channel->queue);
}

void link_send_chunk(struct link *link, enum channel channel, uint8_t flags, struct bytes records)
{
    struct chunk chunk = {.channel = (uint8_t)channel,
                          .flags = flags,
                          .sequence = link->channels[channel].next_out++,
                          .payload = records};
    chunk_write(&link->channels[channel].queue, &chunk);
    link->spoke_ns = monotonic_ns();
}

void link_send(struct link *link, enum channel channel, enum message_tag tag, struct bytes body)
{
    SCOPED(buffer) struct buffer records = {0};
    record_write(&records, tag, body);
    link_send_chunk(link, channel, 0, buffer_bytes(&records));
}

void link_send_text(struct link *link, enum message_tag tag, const char *text)
{
    SCOPED(buffer) struct buffer body = {0};
    buffer_string(&body, text);
    link_send(link, CHANNEL_CONTROL, tag, buffer_bytes(&body));
}

bool link_has_credit(const struct link *link, enum channel channel)
{
    return link->channels[channel].unpaid < CREDIT_WINDOW;
}

void link_spend(struct link *link, enum channel channel, size_t size)
{
    link->channels[channel].unpaid += size;
}

void link_give_credit(struct link *link, enum channel channel, size_t size)
{
    SCOPED(buffer) struct buffer body = {0};
    buffer_varint(&body, channel);
    buffer_varint(&body, size);
    if (size)
        link_send(link, CHANNEL_CONTROL, MESSAGE_CREDIT, buffer_bytes(&body));
}

void link_take_credit(struct link *link, struct reader *body)
{
    uint64_t channel = reader_varint(body);
    uint64_t size = reader_varint(body);
    if (channel < CHANNEL_COUNT)
        link->channels[channel].unpaid -= MIN(size, link->channels[channel].unpaid);
}

size_t link_backlog(const struct link *link)
{
    size_t size = link->sending.size;
    FOR_EACH_IN_ARRAY (channel, link->channels)
        size += channel->queue.size;
    return size;
}

static bool take_most_urgent_chunk(struct link *link)
{
    FOR_EACH_IN_ARRAY (channel, link->channels) {
        if (!channel->queue.size)
            continue;
        size_t size = chunk_total_size(buffer_bytes(&channel->queue));
        (link->escapes_output ? append_escaped : buffer_append)(
            &link->sending, (struct bytes){channel->queue.data, size});
        buffer_consume(&channel->queue, size);
        return true;
    }
    return false;
}

void link_write(struct link *link)
{
    if (!link_backlog(link) && monotonic_ns() - link->spoke_ns >= NS_PER_SECOND)
        link_send(link, CHANNEL_CONTROL, MESSAGE_HEARTBEAT, (struct bytes){0});
    while (link->sending.size || take_most_urgent_chunk(link)) {
        /* The other side's last words may still be unread, so only a read closes the link. */
        if (!fd_write_some(link->out_fd, &link->sending))
            link->sending.size = 0;
        if (link->sending.size)
            return;
    }
}

void link_read(struct link *link)
{
    buffer_consume(&link->received, link->parsed);
    link->parsed = 0;
    ssize_t size = fd_read_some(link->in_fd, &link->received, READ_SIZE);
    if (size > 0) {
        link->heard_ns = monotonic_ns();
        unescape_from(link, link->received.size - (size_t)size);
    }
    link->is_closed |= !read_may_continue(size);
}

uint64_t link_silence_ns(struct link *link)
{
    uint64_t now = monotonic_ns(), gap_ns = now - MAX(link->checked_ns, link->heard_ns);
    link->heard_ns += gap_ns - MIN(gap_ns, NS_PER_SECOND);
    link->checked_ns = now;
    return now - link->heard_ns;
}

struct error *link_next(struct link *link, struct chunk *chunk, bool *found)
{
    if (link->received.size && link->input == INPUT_UNKNOWN) /* read before the link opened */
        link->input = INPUT_PLAIN;
    struct reader rest = reader_at(buffer_bytes(&link->received), link->parsed);
    enum chunk_status status = chunk_read(reader_bytes(&rest, rest.left), chunk);
    *found = status == CHUNK_WHOLE;
    if (status == CHUNK_INCOMPLETE)
        return NULL;
    if (status == CHUNK_DAMAGED || chunk->channel >= CHANNEL_COUNT || chunk->codec != CODEC_NONE ||
        chunk->sequence != link->channels[chunk->channel].next_in++)
        return error_new("the link to the target altered or lost bytes (a checksum failed); "
                         "use a transport that passes binary data, without a terminal");
    link->parsed += CHUNK_HEADER_SIZE + chunk->payload.size;
    return NULL;
}
