#include "target/target.h"

#include "os/process.h"
#include "os/wait.h"
#include "stream/link.h"
#include "target/transport.h"

enum { RECEIVE_LIMIT = 64 << 10, DIAGNOSTICS_LIMIT = 16 << 10, QUOTE_LIMIT = 1000 };

#define LAST_WORDS_PATIENCE_NS (2 * NS_PER_SECOND)

static const struct transport *const transports[] = {
    &local_transport, &ssh_transport, &android_transport, &tizen_transport, &exec_transport};

void target_address_starts(string_list *starts)
{
    FOR_EACH_IN_ARRAY (transport, transports)
        string_list_take(starts, xasprintf("%s%s", (*transport)->scheme,
                                           strchr((*transport)->syntax, ':') ? ":" : ""));
}

static struct error *unknown_scheme(const char *address, const char *scheme)
{
    SCOPED(string_list) string_list syntaxes = {0};
    FOR_EACH_IN_ARRAY (transport, transports)
        string_list_add(&syntaxes, (*transport)->syntax);
    SCOPED(heap) char *known = string_list_join(&syntaxes, " or ");
    if (*address && (text_equal(address, scheme) || strpbrk(scheme, "@.[")))
        return error_usage("the target '%s' names no transport; write ssh:%s", address, address);
    return error_usage("there is no transport '%s'; a target is %s", scheme, known);
}

struct error *target_new(const struct target_options *options, struct target **out)
{
    SCOPED(target) struct target *target = xmalloc(sizeof *target);
    *target = (struct target){.options = *options, .in_fd = -1, .out_fd = -1, .diagnostics_fd = -1};
    const char *address = options->address ? options->address : local_transport.scheme;
    const char *colon = strchr(address, ':');
    SCOPED(heap) char *scheme = xstrndup(address, strcspn(address, ":"));
    FOR_EACH_IN_ARRAY (transport, transports)
        if (text_equal((*transport)->scheme, scheme))
            target->transport = *transport;
    if (!target->transport)
        return unknown_scheme(address, scheme);
    SCOPED(error) struct error *error = target->transport->parse(target, colon ? colon + 1 : NULL);
    if (error)
        return error_usage("cannot use the target '%s': %s; write %s", address, error->message,
                           target->transport->syntax);
    *out = TAKE(target);
    return NULL;
}

void target_free(struct target *target)
{
    target_disconnect(target, 0);
    buffer_cleanup(&target->unread);
    buffer_cleanup(&target->diagnostics);
    free(target->name);
    free(target->user);
    free(target->host);
    free(target->port);
    free(target->collector_path);
    free(target->replaced_version);
    free(target);
}

bool target_is_remote(const struct target *target)
{
    return target->transport->is_remote;
}

struct error *target_start_collector(struct target *target)
{
    return target->transport->start_collector(target);
}

void target_open_link(struct target *target, struct link *link)
{
    link_open(link, target->in_fd, target->out_fd);
    if (target->transport->obeys_tildes)
        link_avoid_tildes(link);
    buffer_append(&link->received, buffer_bytes(&target->unread));
    target->unread.size = 0;
}

void target_read_diagnostics(struct target *target)
{
    struct buffer *text = &target->diagnostics;
    if (target->diagnostics_fd >= 0 &&
        !read_may_continue(fd_read_some(target->diagnostics_fd, text, 64 << 10)))
        fd_cleanup(&target->diagnostics_fd);
    if (text->size > DIAGNOSTICS_LIMIT)
        buffer_consume(text, text->size - DIAGNOSTICS_LIMIT);
}

/* Returns the status of the transport's process. */
static int hang_up(struct target *target, uint64_t patience_ns)
{
    fd_cleanup(&target->out_fd);
    fd_cleanup(&target->in_fd);
    int status = target->pid ? process_finish(target->pid, patience_ns) : 0;
    target->pid = 0;
    target_read_diagnostics(target);
    fd_cleanup(&target->diagnostics_fd);
    return status;
}

void target_disconnect(struct target *target, uint64_t patience_ns)
{
    hang_up(target, patience_ns);
}

static void diagnostic_lines(struct target *target, string_list *lines)
{
    SCOPED(string_list) string_list raw = {0};
    string_list_split(&raw, buffer_text(&target->diagnostics), "\r\n");
    FOR_EACH (line, &raw)
        string_list_take(lines, target_quote(bytes_of_text(text_trim(*line))));
}

struct error *target_explain_loss(struct target *target)
{
    int status = hang_up(target, LAST_WORDS_PATIENCE_NS);
    SCOPED(string_list) string_list lines = {0};
    diagnostic_lines(target, &lines);
    if (!target->has_answered && target->transport->explain_login)
        TRY(target->transport->explain_login(target, &lines));
    SCOPED(heap)
    char *cause = lines.count ? xstrdup(*vector_last(&lines)) : xasprintf("status %d", status);
    if (!target_is_remote(target))
        return error_new("the collector ended unexpectedly (%s)", cause);
    if (target->has_answered)
        return error_new("the connection to %s was lost (%s); check the target and the network",
                         target->name, cause);
    return error_new("%s ended before a shell answered on %s (%s); check that this login can "
                     "run 'sh'",
                     target->transport->scheme, target->name, cause);
}

void target_notify(const struct target *target, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (target->notice)
        target->notice(target->notice_context, text);
}

ssize_t target_receive(struct target *target, bool wants_to_write, uint64_t patience_ns)
{
    SCOPED(vector) wait_list waits = {0};
    wait_list_add(&waits, target->in_fd, READY_TO_READ);
    wait_list_add(&waits, target->diagnostics_fd, READY_TO_READ);
    wait_list_add(&waits, wants_to_write ? target->out_fd : -1, READY_TO_WRITE);
    wait_for_any(&waits, patience_ns);
    target_read_diagnostics(target);
    return fd_read_some(target->in_fd, &target->unread, RECEIVE_LIMIT);
}

char *target_quote(struct bytes words)
{
    SCOPED(buffer) struct buffer raw = {0}, clean = {0};
    buffer_append(&raw, (struct bytes){words.data, MIN(words.size, QUOTE_LIMIT)});
    for (const char *at = buffer_text(&raw); *at;) {
        const uint8_t *bytes = (const uint8_t *)at;
        size_t length = utf8_length(at);
        bool is_control = utf8_is_control(at);
        buffer_append(&clean,
                      length && !is_control ? (struct bytes){bytes, length} : bytes_of_text("?"));
        at += MAX(length, 1);
    }
    return buffer_take_text(&clean);
}
