/*
 * libmicrohttpd, loaded only when a server starts. It brings GnuTLS and eight more libraries, which
 * would take longer to load than most commands take to run.
 */
#pragma once

#include "base/error.h"

#include <microhttpd.h>

#define HTTP_FUNCTIONS(EACH)                                                                       \
    EACH(add_response_header);                                                                     \
    EACH(create_response_from_buffer);                                                             \
    EACH(destroy_response);                                                                        \
    EACH(get_connection_values);                                                                   \
    EACH(get_daemon_info);                                                                         \
    EACH(lookup_connection_value);                                                                 \
    EACH(queue_response);                                                                          \
    EACH(start_daemon);                                                                            \
    EACH(stop_daemon)

#define HTTP_POINTER(name) __typeof__(MHD_##name) *name

/* Written once, before the server's threads start. */
extern struct http_library {
    HTTP_FUNCTIONS(HTTP_POINTER);
} http;

MUST_USE struct error *http_library_load(void);
