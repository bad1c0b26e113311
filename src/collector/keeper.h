/*
 * The parent of a launched program. It outlives the collector: if that dies it ends the program
 * and all its descendants, and if told to let go it drains their output so that they can run on.
 */
#pragma once

#include "collector/annotation_files.h"

#include <stdint.h>
#include <sys/types.h>

/* One byte each, from the collector. */
enum keeper_order {
    KEEPER_END_PROGRAM = 'E',
    KEEPER_LET_GO = 'L',
    KEEPER_CLOSE_OUTPUT = '1',
    KEEPER_CLOSE_ERRORS = '2',
};
/* The keeper answers with an int: the program's wait status, or this if it outlived an order. */
enum { KEEPER_GAVE_UP = -1 };

struct keeper {
    int socket;
    pid_t program;
    int outputs[2];               /* the read ends of the program's pipes, or -1 */
    const char *upload_directory; /* removed once the program is gone; may be NULL */
    struct annotation_offer offer;
};

_Noreturn void keeper_run(struct keeper keeper);
