/* The GUI's server. It can start programs, so it answers only this machine, and only the token. */
#pragma once

#include "server/project.h"

struct server;

/* Listens on 127.0.0.1. Port 0 takes the usual one, or any if that is in use. */
MUST_USE struct error *server_start(unsigned port, const struct project_keeper *project,
                                    struct server **out);
/* With the token, as the page takes it. */
NEVER_NULL char *server_url(const struct server *server);
/* A collection that is running stops first, and keeps its result. */
void server_stop(struct server *server);
DEFINE_CLEANUP(server, struct server *, server_stop)
