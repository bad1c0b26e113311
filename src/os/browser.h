#pragma once

#include "base/error.h"

/*
 * Any user can read a process's arguments, so the browser is given a private file that leads to the
 * address. The caller removes *file when the address stops working.
 */
MUST_USE struct error *browser_open(const char *url, char **file);
