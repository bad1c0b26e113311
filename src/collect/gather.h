/*
 * Decides which files of a run the host lacks, and checks and caches those that it gets. Searching
 * the host can take minutes, so this runs as a worker and leaves the link to the fetcher.
 */
#pragma once

#include "image/cache.h"
#include "image/cache_hold.h"
#include "image/locate.h"
#include "os/worker.h"
#include "stream/link.h"

struct used_module {
    uint32_t id;
    struct module_info info;
};

struct pull {
    const struct used_module *module;
    enum file_role role;
    struct identity build_id; /* of a debug file */
    string_list places;       /* where on the target a debug file may be */
    uint64_t size_limit;
    /* The answer. */
    struct cache_entry entry;
    char *found_path; /* on the target: never a name for anything on the host */
    struct error *problem;
};

/* What the worker asks: for a file if `pull` is set, otherwise for the next module. */
struct gather_question {
    struct pull *pull;
    const struct used_module *module; /* the answer; NULL after the run's last */
};

/* The worker's own until it has returned. */
struct gathering {
    struct locator locator;
    struct cache_hold hold;
    bool is_remote;
    string_list warnings;
};

/* The work, for worker_start; the context is a struct gathering. */
void gather_files(struct worker *worker, void *context);
