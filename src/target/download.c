#include "target/download.h"

#include "os/terminal.h"
#include "result/files.h"
#include "result/result.h"
#include "target/shell.h"

enum { HEADER_LIMIT = 4096, SILENCE_LIMIT_SECONDS = 60 };

/* Each file follows a line "MARKER NAME". The other lines have words that no file is called. */
static const char script[] =
    "m=$1 p=$2\n"
    "send() { echo \"$m$2\"; cat <\"$1\" || echo \"${m}unreadable\"; }\n"
    "case $p in result.sonde) p=.;; */result.sonde) p=${p%/*}/;; esac\n"
    "if [ -f \"$p\" ]; then echo \"${m}single\"; send \"$p\" " CAPTURE_NAME "\n"
    "elif [ ! -d \"$p\" ]; then echo \"${m}absent\"\n"
    "elif [ ! -x \"$p\" ]; then echo \"${m}unreadable\"\n"
    "else for f in " MANIFEST_NAME " " PROFILE_NAME " " CAPTURE_NAME
    "; do [ -f \"$p/$f\" ] && send \"$p/$f\" $f; done\n"
    "for f in \"$p\"/" MODULES_NAME "/*; do [ -f \"$f\" ] && send \"$f\" \"" MODULES_NAME
    "/${f##*/}\"; done; fi\n"
    "echo \"${m}end\"";

struct transfer {
    struct target *target;
    const char *path, *directory;
    char *marker;
    struct result_file file;
    bool is_single, has_ended;
};

static void transfer_cleanup(struct transfer *transfer)
{
    result_file_cleanup(&transfer->file);
    target_cleanup(&transfer->target);
    free(transfer->marker);
}

bool download_is_address(const char *name)
{
    return text_starts_with(name, "ssh:");
}

/* The colon before PATH, past a bracketed IPv6 address and a port. */
static const char *path_separator(const char *address)
{
    const char *host = strchr(address, ':') + 1;
    const char *bracket = host + strcspn(host, "[:");
    const char *colon = strchr(*bracket == '[' ? strchrnul(bracket, ']') : bracket, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    return digits && colon[digits + 1] == ':' ? colon + digits + 1 : colon;
}

static struct error *take_header(struct transfer *transfer, const char *word)
{
    if (text_equal(word, "absent"))
        return error_new("there is no %s on %s; a relative path starts at the login's home",
                         transfer->path, transfer->target->name);
    if (text_equal(word, "unreadable"))
        return error_new("cannot read %s on %s; check its permissions, or log in as its owner",
                         transfer->path, transfer->target->name);
    transfer->is_single |= text_equal(word, "single");
    transfer->has_ended = text_equal(word, "end");
    TRY(result_file_commit(&transfer->file));
    return result_file_open(&transfer->file, transfer->directory, word);
}

static struct error *take_unread(struct transfer *transfer)
{
    struct buffer *unread = &transfer->target->unread;
    size_t length = strlen(transfer->marker);
    while (unread->size > length && !transfer->has_ended) {
        const uint8_t *marker = memmem(unread->data, unread->size, transfer->marker, length);
        /* The end of what has come may be the start of a marker. */
        size_t size = marker ? (size_t)(marker - unread->data) : unread->size - length;
        TRY(result_file_write(&transfer->file, (struct bytes){unread->data, size}));
        buffer_consume(unread, size);
        const uint8_t *end = marker ? memchr(unread->data, '\n', unread->size) : NULL;
        if (!end)
            return unread->size > HEADER_LIMIT
                       ? error_new("%s sent something other than files", transfer->target->name)
                       : NULL;
        SCOPED(heap)
        char *word =
            xstrndup((const char *)unread->data + length, (size_t)(end - unread->data) - length);
        buffer_consume(unread, (size_t)(end + 1 - unread->data));
        TRY(take_header(transfer, word));
    }
    return NULL;
}

static struct error *receive(struct transfer *transfer)
{
    struct target *target = transfer->target;
    int interrupts_before = interrupt_count();
    for (uint64_t heard_ns = monotonic_ns();;) {
        TRY(take_unread(transfer));
        if (transfer->has_ended)
            return NULL;
        ssize_t size = target_receive(target, false, NS_PER_SECOND);
        if (!read_may_continue(size))
            return target_explain_loss(target);
        heard_ns = size > 0 ? monotonic_ns() : heard_ns;
        if (interrupt_count() != interrupts_before)
            return error_new("interrupted while copying from %s", target->name);
        if (monotonic_ns() - heard_ns > SILENCE_LIMIT_SECONDS * NS_PER_SECOND)
            return error_new("%s has sent nothing for %d s; check the network", target->name,
                             SILENCE_LIMIT_SECONDS);
    }
}

struct error *download(const char *address, struct target_options options, const char *directory,
                       bool *is_single)
{
    const char *separator = path_separator(address);
    if (!separator || !separator[1])
        return error_usage("'%s' names no file; write ssh:[USER@]HOST[:PORT]:PATH", address);
    SCOPED(heap) char *machine = xstrndup(address, (size_t)(separator - address));
    options.address = machine;
    SCOPED(transfer)
    struct transfer transfer = {.path = separator + (text_starts_with(separator, ":~/") ? 3 : 1),
                                .directory = directory};
    TRY(target_new(&options, &transfer.target));
    struct shell shell;
    TRY(shell_open(&shell, transfer.target));
    transfer.marker = xasprintf("file-%s:", shell.nonce);
    SCOPED(string_list) string_list words = {0};
    const char *parts[] = {"sh", "-c", script, "sh", transfer.marker, transfer.path};
    FOR_EACH_IN_ARRAY (part, parts)
        string_list_add(&words, *part);
    SCOPED(heap) char *command = string_list_quote(&words);
    TRY(shell_become(&shell, command));
    TRY(receive(&transfer));
    target_disconnect(transfer.target, NS_PER_SECOND);
    *is_single = transfer.is_single;
    return NULL;
}
