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

/* For a caller that starts the process itself, with these ends of the target's pipes. */
void shell_init(struct shell *shell, struct target *target);
MUST_USE struct error *shell_make_pipes(struct target *target, int *input, int *output,
                                        int *diagnostics);
/* Starts the transport. A login that fails is reported by the first command. */
MUST_USE struct error *shell_open(struct shell *shell, struct target *target);
/* Runs commands that read no input and gives what they print, without its last newlines. */
MUST_USE struct error *shell_run(struct shell *shell, const char *commands, char **output);
/* Replaces the shell by a command, which takes over the target's connection. */
MUST_USE struct error *shell_become(struct shell *shell, const char *command);
/* For a transport that gives an interactive shell on a terminal: makes both behave as pipes do. */
MUST_USE struct error *shell_tame_terminal(struct shell *shell);
/* The effective one, as a decimal number. */
MUST_USE struct error *shell_user_id(struct shell *shell, char **uid);

/*
 * For `sh -c`: a shell that announces itself, and discards its input until shell_pass_gate has
 * heard that. A password that nothing has read can thus never be taken for a command.
 */
NEVER_NULL char *shell_gate_script(const struct shell *shell);
typedef struct error *shell_watcher(void *context);
/*
 * Replaces the shell by `command`, if given, and goes on with the one behind the gate. Until then
 * `watch` is called whenever there may be new diagnostics.
 */
MUST_USE struct error *shell_pass_gate(struct shell *shell, const char *command,
                                       shell_watcher *watch, void *context);

/* Adds a command that prints the bytes. It is plain text, and needs only the shell's printf. */
void shell_print_bytes(struct buffer *script, struct bytes bytes);
