/*
 * A machine to profile on, and the one connection to it. Whatever the transport, the connection
 * is a child process with a byte stream each way. All that comes from it is untrusted.
 */
#pragma once

#include "base/io.h"
#include "base/text.h"
#include "target/options.h"

struct link;
struct transport;

struct target {
    const struct transport *transport;
    struct target_options options;
    char *name;               /* for messages */
    char *user, *host, *port; /* NULL where the address has none */

    const char *const *own_directories;      /* for the collector, as shell words; NULL ends them */
    bool is_installing;                      /* the collector is to outlast a reboot */
    bool uses_only_keys;                     /* ssh may neither prompt nor share a connection */
    char *collector_path, *replaced_version; /* known once it has started; either may be NULL */

    /* For what the user should hear although nothing has failed. May be NULL. */
    void (*notice)(void *context, const char *text);
    void *notice_context;

    int pid; /* 0 unless connected */
    int in_fd, out_fd, diagnostics_fd;
    bool may_prompt;           /* the login can ask the user questions */
    bool has_answered;         /* the login has succeeded */
    struct buffer unread;      /* received from in_fd, but not yet used */
    struct buffer diagnostics; /* the last of what the transport wrote to its standard error */
};

/* Checks the address and connects to nothing. The options' texts must outlive the target. */
MUST_USE struct error *target_new(const struct target_options *options, struct target **out);
void target_free(struct target *target);
DEFINE_CLEANUP(target, struct target *, target_free)

/* Otherwise a program there shares our files and our standard descriptors. */
bool target_is_remote(const struct target *target);

/* Afterwards the connection leads to a collector's link. An interrupt makes it give up. */
MUST_USE struct error *target_start_collector(struct target *target);
void target_open_link(struct target *target, struct link *link);
/* Call it when diagnostics_fd is readable, or the transport would block on that. */
void target_read_diagnostics(struct target *target);
/* Waits for the connection, adds what it has sent to `unread`, and returns as read does. */
ssize_t target_receive(struct target *target, bool wants_to_write, uint64_t patience_ns);
/* For a connection that has closed too early: ends it, and says why it closed. */
MUST_USE NEVER_NULL struct error *target_explain_loss(struct target *target);
/* Hangs up, and gives the other side that long to clean up and exit. */
void target_disconnect(struct target *target, uint64_t patience_ns);

void target_notify(const struct target *target, const char *format, ...) PRINTF_LIKE(2, 3);
/* A target's words, made fit for a message: one line of bounded length, no control characters. */
NEVER_NULL char *target_quote(struct bytes words);

/* For each transport, how its addresses start: "local", "ssh:" and so on. */
void target_address_starts(string_list *starts);
