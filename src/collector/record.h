/* `sonde-collector record`: one run into one file, with no host. */
#pragma once

/* Takes the words after "record", and returns the exit status. */
int record_main(char *const *arguments);
