/* The HTTP interface. docs/http.md specifies it: add to it, but never rename or remove. */
#pragma once

#include "server/exchange.h"

struct route {
    const char *method, *path;
    route_handler *handle;
};

/* What the routes share. Each member has its own lock. */
struct services {
    struct library *library;
    struct jobs *jobs;
    const struct project_keeper *project;
};

/* Each ends with a row whose path is NULL. */
extern const struct route reading_routes[], comparing_routes[], job_routes[], project_routes[];
