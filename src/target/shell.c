#include "target/shell.h"

#include "os/process.h"
#include "os/random.h"
#include "os/terminal.h"
#include "target/transport.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { ANSWER_LIMIT = 1 << 20, PRINTF_PIECE_SIZE = 2048, SILENCE_LIMIT_SECONDS = 60 };

#define TICK_NS (200 * NS_PER_MS)
/* A login that takes longer may be waiting for the user to touch a key or to visit a page. */
#define SLOW_LOGIN_NS (3 * NS_PER_SECOND)

struct exchange {
    struct shell *shell;
    struct buffer unsent;
    uint64_t active_ns;
    size_t diagnostics_shown;
    shell_watcher *watch;
    void *watch_context;
};

static void exchange_cleanup(struct exchange *exchange)
{
    buffer_cleanup(&exchange->unsent);
}

void shell_init(struct shell *shell, struct target *target)
{
    *shell = (struct shell){.target = target, .interrupts_before = interrupt_count()};
    snprintf(shell->nonce, sizeof shell->nonce, "%016" PRIx64, random_u64());
    target->may_prompt =
        !target->uses_only_keys && (target->options.askpass || terminal_can_prompt());
}

struct error *shell_make_pipes(struct target *target, int *input, int *output, int *diagnostics)
{
    TRY(pipe_make(input, &target->out_fd));
    TRY(pipe_make(&target->in_fd, output));
    TRY(pipe_make(&target->diagnostics_fd, diagnostics));
    fd_set_nonblocking(target->out_fd);
    fd_set_nonblocking(target->in_fd);
    fd_set_nonblocking(target->diagnostics_fd);
    return NULL;
}

static struct error *spawn_transport(struct target *target)
{
    SCOPED(string_list) string_list command = {0};
    TRY(target->transport->shell_command(target, &command));
    SCOPED(fd) int input = -1, output = -1, diagnostics = -1;
    TRY(shell_make_pipes(target, &input, &output, &diagnostics));
    struct spawn spawn = {
        .arguments = command.items,
        .standard = {input, output, diagnostics},
        .inherited_fd = -1,
        .ignores_interrupt = true,
        .leaves_terminal = !target->may_prompt,
        .setting = target->may_prompt ? NULL : target->transport->unattended_setting,
    };
    return process_spawn(&spawn, &target->pid);
}

struct error *shell_open(struct shell *shell, struct target *target)
{
    shell_init(shell, target);
    TRY(spawn_transport(target));
    return target->transport->settle_shell ? target->transport->settle_shell(shell) : NULL;
}

static void show_diagnostics(struct exchange *exchange)
{
    struct target *target = exchange->shell->target;
    while (exchange->diagnostics_shown < target->diagnostics.size) {
        const char *line = buffer_text(&target->diagnostics) + exchange->diagnostics_shown;
        size_t length = strcspn(line, "\r\n");
        if (!line[length])
            return;
        exchange->diagnostics_shown += length + 1;
        SCOPED(heap) char *text = target_quote((struct bytes){(const uint8_t *)line, length});
        if (length)
            target_notify(target, "%s: %s", target->transport->scheme, text);
    }
}

static struct error *check_patience(struct exchange *exchange)
{
    const struct target *target = exchange->shell->target;
    uint64_t silence_ns = monotonic_ns() - exchange->active_ns;
    if (interrupt_count() != exchange->shell->interrupts_before)
        return error_new("interrupted while connecting to %s", target->name);
    if (target->unread.size > ANSWER_LIMIT)
        return error_new("the login on %s prints without end; check its start-up files",
                         target->name);
    bool may_be_prompting = target->may_prompt && !target->has_answered;
    if (may_be_prompting && silence_ns > SLOW_LOGIN_NS)
        show_diagnostics(exchange);
    if (!may_be_prompting && silence_ns > SILENCE_LIMIT_SECONDS * NS_PER_SECOND)
        return error_new("the shell on %s has not answered for %d s; check the network, and that "
                         "its start-up files read no input",
                         target->name, SILENCE_LIMIT_SECONDS);
    return NULL;
}

/* The time that the user takes over an answer is no silence of the target's. */
static struct error *call_watcher(struct exchange *exchange)
{
    uint64_t start_ns = monotonic_ns();
    TRY(exchange->watch(exchange->watch_context));
    exchange->active_ns += monotonic_ns() - start_ns;
    return NULL;
}

static struct error *exchange_some(struct exchange *exchange)
{
    struct target *target = exchange->shell->target;
    ssize_t size = target_receive(target, exchange->unsent.size, TICK_NS);
    bool is_closed = !read_may_continue(size);
    size_t unsent_before = exchange->unsent.size;
    if (!fd_write_some(target->out_fd, &exchange->unsent))
        exchange->unsent.size = 0;
    if (size > 0 || exchange->unsent.size != unsent_before)
        exchange->active_ns = monotonic_ns();
    TRY(check_patience(exchange));
    if (exchange->watch && !is_closed)
        TRY(call_watcher(exchange));
    return is_closed ? target_explain_loss(target) : NULL;
}

/* Quoted in two parts, so that a transport which echoes its input does not show a marker. */
static void print_marker(struct exchange *exchange)
{
    buffer_printf(&exchange->unsent, "echo 'sonde-''%s'", exchange->shell->nonce);
}

/* Consumes all up to the next marker's line. `before`, if given, gets what preceded the marker. */
static struct error *await_marker(struct exchange *exchange, char **before)
{
    struct target *target = exchange->shell->target;
    struct buffer *unread = &target->unread;
    SCOPED(heap) char *marker = xasprintf("sonde-%s", exchange->shell->nonce);
    for (size_t length = strlen(marker);;) {
        const uint8_t *found =
            unread->size ? memmem(unread->data, unread->size - 1, marker, length) : NULL;
        if (!found) {
            TRY(exchange_some(exchange));
            continue;
        }
        if (found[length] != '\n')
            return error_new("the connection to %s alters bytes, as a terminal does; use one that "
                             "passes binary data",
                             target->name);
        size_t size = (size_t)(found - unread->data), kept = size;
        while (kept && unread->data[kept - 1] == '\n')
            kept--;
        if (before)
            *before = xstrndup((const char *)unread->data, kept);
        buffer_consume(unread, size + length + 1);
        /* A banner would pass for the cause of a later failure. */
        target->diagnostics.size = 0;
        target->has_answered = true;
        return NULL;
    }
}

struct error *shell_run(struct shell *shell, const char *commands, char **output)
{
    SCOPED(exchange) struct exchange exchange = {shell, .active_ns = monotonic_ns()};
    print_marker(&exchange);
    buffer_printf(&exchange.unsent, "; {\n%s\n} </dev/null 2>/dev/null; ", commands);
    print_marker(&exchange);
    buffer_u8(&exchange.unsent, '\n');
    TRY(await_marker(&exchange, NULL));
    return await_marker(&exchange, output);
}

struct error *shell_become(struct shell *shell, const char *command)
{
    SCOPED(exchange) struct exchange exchange = {shell, .active_ns = monotonic_ns()};
    print_marker(&exchange);
    buffer_printf(&exchange.unsent, "; exec %s\n", command);
    return await_marker(&exchange, NULL);
}

struct error *shell_tame_terminal(struct shell *shell)
{
    SCOPED(exchange) struct exchange exchange = {shell, .active_ns = monotonic_ns()};
    buffer_print(&exchange.unsent, "unset HISTFILE; stty raw -echo -iexten; ");
    print_marker(&exchange);
    /* Some shells prompt unless told not to, others unless their errors go elsewhere. */
    buffer_print(&exchange.unsent, "; exec sh +i 2>/dev/null\n");
    return await_marker(&exchange, NULL);
}

struct error *shell_user_id(struct shell *shell, char **uid)
{
    return shell_run(shell,
                     "(while read -r key real effective rest; do\n"
                     "    [ \"$key\" != Uid: ] || echo \"$effective\"; done </proc/self/status)",
                     uid);
}

char *shell_gate_script(const struct shell *shell)
{
    return xasprintf(
        "echo 'sonde-''%s'; while read -r line; do [ \"$line\" != %s ] || exec sh; done",
        shell->nonce, shell->nonce);
}

struct error *shell_pass_gate(struct shell *shell, const char *command, shell_watcher *watch,
                              void *context)
{
    SCOPED(exchange)
    struct exchange exchange = {shell, .active_ns = monotonic_ns(), .watch = watch,
                                .watch_context = context};
    if (command)
        buffer_printf(&exchange.unsent, "exec %s\n", command);
    TRY(await_marker(&exchange, NULL));
    exchange.watch = NULL;
    buffer_printf(&exchange.unsent, "\n%s\n", shell->nonce);
    print_marker(&exchange);
    buffer_u8(&exchange.unsent, '\n');
    return await_marker(&exchange, NULL);
}

static void print_piece(struct buffer *script, struct bytes piece)
{
    buffer_print(script, "printf '");
    for (size_t at = 0; at < piece.size; at++) {
        uint8_t byte = piece.data[at];
        bool precedes_digit = at + 1 < piece.size && isdigit(piece.data[at + 1]);
        /* A leading '-' would be an option. */
        if (byte >= ' ' && byte <= '~' && !strchr("'\\%-", byte))
            buffer_u8(script, byte);
        else
            buffer_printf(script, precedes_digit ? "\\%03o" : "\\%o", byte);
    }
    buffer_print(script, "' &&\n");
}

void shell_print_bytes(struct buffer *script, struct bytes bytes)
{
    buffer_print(script, "{\n");
    for (size_t at = 0; at < bytes.size; at += PRINTF_PIECE_SIZE)
        print_piece(script,
                    (struct bytes){bytes.data + at, MIN(bytes.size - at, PRINTF_PIECE_SIZE)});
    buffer_print(script, "true; }");
}
