/*
 * What this user's own state directory knows of the current directory. A project's file can arrive
 * with someone else's results, so nothing in the directory itself can vouch for it.
 */
#pragma once

#include "base/error.h"

#define PROJECT_NAME "sonde.ini"

/* Whether this user has approved, or made Sonde write, exactly these settings here. */
bool project_is_approved(const char *settings);
MUST_USE struct error *project_approve(const char *settings);
/* The settings file that holds the last run of a directory that is no project. */
NEVER_NULL char *project_last_run_path(void);
