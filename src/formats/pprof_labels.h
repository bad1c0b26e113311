/* What the labels of an imported pprof profile say of threads, processes and the host. */
#pragma once

#include "formats/pprof_file.h"

struct pprof_labels {
    struct pprof_file *file;
    /* Of the sample that is being read. */
    struct made_thread thread;
    struct buffer others; /* its text labels of other keys, as "key=value key=value" */
    /* Of them all. */
    const char *host;
    bool has_several_hosts, has_others_as_threads;
    string_list dropped_keys, other_keys;
};

void pprof_labels_add(struct pprof_labels *labels, struct bytes message);
/* The made thread for the labels that were added since the last call. */
uint32_t pprof_labels_take_thread(struct pprof_labels *labels);
/* Stores the host's name, and notices of what became of the labels that have no place. */
void pprof_labels_finish(struct pprof_labels *labels);
void pprof_labels_cleanup(struct pprof_labels *labels);
