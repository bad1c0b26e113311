/* The user that --run-as names. A static program has no name service, so it asks the system's. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct account {
    char *name, *home, *shell; /* NULL until it is found */
    uint32_t uid, gid;
    u32_vector groups;
};

/* By name or number. */
MUST_USE struct error *account_find(const char *user, struct account *account);
/* For good, with the variables that name the user. False with errno set. */
bool account_become(const struct account *account);
void account_cleanup(struct account *account);
