/* How the user has asked to reach a target. Any text may be NULL. */
#pragma once

struct target_options {
    const char *address; /* as --target-system takes it; NULL is this machine */
    const char *ssh_command;
    const char *install_directory;
};
