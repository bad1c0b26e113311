/* What a machine's /sys says of its PMUs and its tracepoints. */
#pragma once

#include "base/text.h"

struct pmu {
    char *name, *directory;
    uint32_t type;
    bool is_core;    /* it counts what threads do on a CPU, and has the generic events */
    u32_vector cpus; /* empty for all */
};

struct event_sources {
    VECTOR(struct pmu) pmus; /* by name */
    size_t core_count;       /* more than one where there are several kinds of core */
    char *tracing;           /* tracefs's directory; NULL if this user can read none */
    int own_mount_fd;        /* 0 unless tracefs had to be mounted for this */
};

/* It counts for a package, a cache or a device, and is read on the few CPUs that it lists. */
static inline bool pmu_is_for_package(const struct pmu *pmu)
{
    return !pmu->is_core && pmu->cpus.count;
}

/* `root` stands for /sys. */
void event_sources_read(struct event_sources *sources, const char *root);
/* A file of a PMU without its line's end, or NULL. The path is joined from the three parts. */
char *pmu_read(const struct pmu *pmu, const char *folder, const char *name, const char *suffix);
/* Adds the names in its folder "events" or "format". */
void pmu_list(const struct pmu *pmu, const char *folder, string_list *names);
/* Adds them as subsystem:name. */
void event_sources_list_tracepoints(const struct event_sources *sources, string_list *names);
bool event_sources_find_tracepoint(const struct event_sources *sources, const char *name,
                                   uint64_t *id);
void event_sources_cleanup(struct event_sources *sources);
