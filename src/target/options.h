/* How the user has asked to reach a target. Any text may be NULL. */
#pragma once

#define DEFAULT_SUDO_COMMAND "sudo"

struct target_options {
    const char *address; /* as --target-system takes it; NULL is this machine */
    const char *ssh_command;
    const char *install_directory;
    const char *sudo_command;              /* runs the collector as root */
    const char *process_name, *process_id; /* to attach to; they can decide who logs in */

    /* Asks in place of the terminal, if given. Returns a text to be freed, or NULL for no answer.
     */
    char *(*ask_secret)(void *context, const char *prompt);
    void *secret_context;
    const char *askpass; /* a program that asks ssh's questions in place of the terminal */
};
