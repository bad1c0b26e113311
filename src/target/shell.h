/*
 * A conversation with a remote target's `sh`, through its standard input and output. It goes in
 * lock step, because a shell reads ahead of the command that it runs. Random markers frame each
 * answer, so banners and the chatter of login scripts do no harm.
 */
#pragma once

#include "target/target.h"

struct shell {
    struct target *target;
    char nonce[17];
    int interrupts_before;
};

/* Starts the transport. A login that fails is reported by the first command. */
MUST_USE struct error *shell_open(struct shell *shell, struct target *target);
/* Runs commands that read no input and gives what they print, without its last newlines. */
MUST_USE struct error *shell_run(struct shell *shell, const char *commands, char **output);
/* Replaces the shell by a command, which takes over the target's connection. */
MUST_USE struct error *shell_become(struct shell *shell, const char *command);

/* Adds a command that prints the bytes. It is plain text, and needs only the shell's printf. */
void shell_print_bytes(struct buffer *script, struct bytes bytes);
