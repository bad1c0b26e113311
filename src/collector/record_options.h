/* The command line of `sonde-collector record`. */
#pragma once

#include "events/run_options.h"

struct record_options {
    char *path; /* "-" for standard output */
    struct run_limits limits;
    bool carries_files, returns_app_status, is_quiet, wants_help;
};

MUST_USE struct error *record_options_parse(char *const *arguments, struct record_options *options,
                                            struct request *request);
void record_options_print_help(void);
