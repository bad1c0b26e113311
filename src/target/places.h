/* The directories of a target where a collector may be, or may go, in the order to try them. */
#pragma once

#include "target/shell.h"

enum place_kind {
    PLACE_CHOSEN,    /* --target-install-dir */
    PLACE_LASTING,   /* where `sonde target install` puts it; a run only looks there */
    PLACE_TRANSPORT, /* the custom of that kind of device */
    PLACE_TEMPORARY,
};

struct place {
    enum place_kind kind;
    char *shell_word;
    bool is_in_memory;   /* known only when installing */
    char *found_version; /* of a collector there that nobody else could have replaced, or NULL */
};

typedef VECTOR(struct place) place_list;

/* The shell must have the deployment's variables and functions. */
MUST_USE struct error *places_survey(struct shell *shell, place_list *places);
/* Makes later runs on this host find what was installed into a chosen directory. */
MUST_USE struct error *places_remember(const struct target *target, const char *directory);
/*
 * Looks for a package's collector, which only root can change. If it is the expected file it
 * becomes $sonde_file, and *is_usable is set. *description is NULL if there is none.
 */
MUST_USE struct error *places_find_packaged(struct shell *shell, bool *is_usable,
                                            char **description);
void place_list_cleanup(place_list *places);
