/*
 * With --sudo, a collector stays behind as the login user. It runs sudo, and starts the program
 * when root's collector asks. The program so inherits all that sudo would have changed: ids,
 * environment, limits, descriptors, session and terminal.
 */
#pragma once

#include "collector/login.h"
#include "collector/program.h"

/*
 * Listens under `name` while `command` runs with those standard descriptors, which are closed
 * here. Returns the command's status.
 */
int launcher_run(const char *name, const int standard[3], char **command);
/* For root: does what program_prepare does, through the launcher. */
MUST_USE struct error *launcher_prepare(const struct login *login, struct program *program,
                                        const struct request *request,
                                        const char *upload_directory);
