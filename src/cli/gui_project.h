/* The settings files, as the page reads and changes them. */
#pragma once

#include "server/project.h"

extern const struct project_keeper gui_project_keeper;
