/* The GUI's server. It can start programs, so it answers only this machine, and only the token. */
#pragma once

#include "base/error.h"

struct server;

/* Listens on 127.0.0.1. Port 0 takes the usual one, or any if that is in use. */
MUST_USE struct error *server_start(unsigned port, struct server **out);
/* With the token, as the page takes it. */
NEVER_NULL char *server_url(const struct server *server);
void server_stop(struct server *server);
DEFINE_CLEANUP(server, struct server *, server_stop)
