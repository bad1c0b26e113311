/* Asks the servers in DEBUGINFOD_URLS. The library is loaded only if that variable is set. */
#pragma once

#include "base/error.h"
#include "stream/identity.h"

enum debuginfod_kind { DEBUGINFOD_DEBUG, DEBUGINFOD_EXECUTABLE, DEBUGINFOD_SOURCE };

struct debuginfod;

/* NULL if no server is configured. */
struct debuginfod *debuginfod_open(void);
void debuginfod_close(struct debuginfod *servers);
/* Gives a path in the library's own cache. The error is a verdict, such as "not found". */
MUST_USE struct error *debuginfod_fetch(struct debuginfod *servers, enum debuginfod_kind kind,
                                        const struct identity *build_id, const char *source_path,
                                        char **path);
