/* What adb and sdb, the debug bridges of Android and Tizen, have in common. */
#pragma once

#include "target/target.h"

struct bridge_symptom {
    const char *text; /* in the bridge's own message, which is never translated */
    const char *problem, *remedy;
};

struct bridge {
    const char *program, *device, *package;
    /* Where its SDK keeps it: under the directory in a variable, or else under the home. */
    const char *sdk_variable, *sdk_in_home, *path_in_sdk;
    const struct bridge_symptom *symptoms; /* up to one whose text is NULL */
};

/* `serial` is NULL or empty for the only device. It goes into target->host. */
MUST_USE struct error *bridge_parse(const struct bridge *bridge, struct target *target,
                                    const char *serial);
/* Up to and including the word "shell". */
MUST_USE struct error *bridge_command(const struct bridge *bridge, const struct target *target,
                                      string_list *command);
/* NULL if the diagnostics do not tell. */
MUST_USE struct error *bridge_explain(const struct bridge *bridge, const struct target *target,
                                      const string_list *lines);
