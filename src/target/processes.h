/* The processes of a target, read from its /proc by its shell. Nothing is installed for this. */
#pragma once

#include "target/target.h"

struct target_process {
    uint64_t pid, thread_count, cpu_ns;
    char *name, *user, *command;
};

typedef VECTOR(struct target_process) process_list;

/* By falling CPU time. Kernel threads, zombies and the two that make the list are left out. */
MUST_USE struct error *target_list_processes(struct target *target, process_list *out);
void process_list_cleanup(process_list *list);
