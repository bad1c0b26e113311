/* The collector's side of a link: obeys the host until it says goodbye or goes away. */
#pragma once

#include "base/error.h"

struct login;

/* `login` is NULL unless sudo has started this collector. */
MUST_USE struct error *serve(int in_fd, int out_fd, const struct login *login);
