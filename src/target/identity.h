/* The public key that the user's ssh will offer to a target. */
#pragma once

#include "target/target.h"

struct ssh_identity {
    char *name; /* for messages */
    char *line; /* for authorized_keys */
    char *key;  /* its base64 word */
};

/* Makes a key, and says so, if ssh's settings and its agent have none. */
MUST_USE struct error *ssh_identity_choose(const struct target *target,
                                           struct ssh_identity *identity);
void ssh_identity_cleanup(struct ssh_identity *identity);
