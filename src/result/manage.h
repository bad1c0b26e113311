/* Renaming and deleting results. Both wait for other commands, and refuse a running collection. */
#pragma once

#include "result/result.h"

/* Never replaces anything. */
MUST_USE struct error *result_rename(const struct result *result, const char *path);
/* Files that are not Sonde's stay, and with them the directory; *is_gone says which happened. */
MUST_USE struct error *result_delete(const struct result *result, bool *is_gone);
