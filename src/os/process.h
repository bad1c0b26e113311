/* Child processes of the host. */
#pragma once

#include "base/io.h"
#include "base/text.h"

struct spawn {
    char *const *arguments;
    struct bytes executable; /* if given, run from memory instead of arguments[0] */
    int standard[3];         /* -1 to inherit */
    int inherited_fd;        /* -1 for none */
    const int *passed_fds;   /* three more to inherit, or NULL */
    bool ignores_interrupt;  /* Ctrl-C at the terminal is for us alone */
    bool leaves_terminal;    /* so that nothing it starts can prompt */
    bool unblocks_signals;   /* for a parent thread that has blocked some */
    const char *setting;     /* NAME=VALUE for its environment, or NULL */
};

#define SPAWN_DEFAULTS .standard = {-1, -1, -1}, .inherited_fd = -1

MUST_USE struct error *process_spawn(const struct spawn *spawn, int *pid);
/* Gives it `patience_ns` to exit, then TERM, then KILL. Returns its status as a shell does. */
int process_finish(int pid, uint64_t patience_ns);
/* Runs a command to its end and keeps its standard output. */
MUST_USE struct error *process_output(char *const *arguments, struct buffer *output);
/* Where a command is, as the shell would find it; NULL if nowhere. */
char *process_find_command(const char *name);
NEVER_NULL char *host_machine(void);

/* Both ends close on exec. */
MUST_USE struct error *pipe_make(int *read_end, int *write_end);
MUST_USE struct error *socket_pair_make(int *near, int *far);
/* The copy closes on exec. */
MUST_USE struct error *fd_duplicate(int fd, int *copy);
