/*
 * Turns the connection into one to root's shell. The login's collector runs the command of --sudo,
 * and stays to start the program: see collector/launcher.h.
 */
#pragma once

#include "target/shell.h"

struct sudo {
    struct shell *shell;
    char *login_uid;
    char *socket_name;   /* where the launcher listens */
    string_list command; /* for the launcher to run */
    char *name;          /* the command, for messages */
    char *prompt;        /* NULL if the command asks for itself, or never */
    bool has_sent_password;
};

/* Whether the target's options ask for it, and that user has anything to gain. */
bool sudo_is_wanted(const struct target *target, const char *login_uid);
MUST_USE struct error *sudo_prepare(struct sudo *sudo, struct shell *shell, const char *login_uid);
/* `launch` is the shell command that starts the launcher, or NULL if that is running. */
MUST_USE struct error *sudo_enter(struct sudo *sudo, const char *launch);
void sudo_cleanup(struct sudo *sudo);
