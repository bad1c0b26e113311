/* The ways to reach a target. Each is a row of the table in target.c. */
#pragma once

#include "target/target.h"

struct shell;

struct transport {
    const char *scheme;
    const char *syntax;
    bool is_remote;
    bool obeys_tildes; /* it takes "~." in the data for an order to hang up */
    /* Takes what follows "scheme:", or NULL if the address is the scheme alone. */
    struct error *(*parse)(struct target *target, const char *rest);
    struct error *(*start_collector)(struct target *target);
    /* For a remote one: the host command whose input and output are a POSIX shell's there. */
    struct error *(*shell_command)(const struct target *target, string_list *command);
    /* Makes that shell the one that is wanted, before any other command. May be NULL. */
    struct error *(*settle_shell)(struct shell *shell);
    /* NAME=VALUE that keeps the command from prompting when nobody can answer. May be NULL. */
    const char *unattended_setting;
    /* Why the login failed, from the diagnostics; NULL if they do not tell. May be NULL. */
    struct error *(*explain_login)(const struct target *target, const string_list *lines);
};

extern const struct transport local_transport, ssh_transport, android_transport, tizen_transport,
    exec_transport;

/* The user's ssh command with the address's user and port, and without the host. */
MUST_USE struct error *ssh_login_command(const struct target *target, string_list *command);
