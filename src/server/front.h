/*
 * How a command that the server has started speaks to it. The server runs
 * "sonde --front DIRECTORY ACTION ...", and listens in that private directory. A message is a JSON
 * object on one line. One with a `prompt` gets a line back, or no more bytes if the user declines.
 * Any other updates the job's `result`, `progress` or `error`.
 */
#pragma once

#define FRONT_OPTION "--front"
#define FRONT_SOCKET_NAME "socket"
/* A link to this program, for ssh to run with a question. */
#define FRONT_ASKPASS_NAME "sonde-askpass"
