/* The collector's side of a link: obeys the host until it says goodbye or goes away. */
#pragma once

#include "base/error.h"

MUST_USE struct error *serve(int in_fd, int out_fd);
