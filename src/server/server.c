#include "server/server.h"

#include "os/random.h"
#include "result/result.h"
#include "server/assets.h"
#include "server/http_library.h"
#include "server/jobs.h"
#include "server/library.h"
#include "server/routes.h"

#include <arpa/inet.h>
#include <inttypes.h>

/* The same port each time keeps bookmarks and preferences working. */
enum {
    USUAL_PORT = 7663,
    BODY_LIMIT = 1 << 20,
    HEADER_LIMIT = 128 << 10,
    CONNECTION_LIMIT = 64,
    IDLE_SECONDS = 120
};

static const struct route *const route_tables[] = {reading_routes, comparing_routes, job_routes,
                                                   project_routes};

struct server {
    struct MHD_Daemon *daemon;
    char *token;
    struct services services;
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
                               const char *content_type, struct bytes body)
{
    static const char *const headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src "
         "'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
    };
    struct MHD_Response *response =
        http.create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    http.add_response_header(response, "Content-Type", content_type);
    FOR_EACH_IN_ARRAY (header, headers)
        http.add_response_header(response, (*header)[0], (*header)[1]);
    enum MHD_Result result = http.queue_response(connection, status, response);
    http.destroy_response(response);
    return result;
}

static enum MHD_Result refuse_as(struct MHD_Connection *connection, unsigned status,
                                 const char *reason, enum error_kind kind)
{
    SCOPED(exchange) struct exchange exchange = {0};
    exchange_reply(&exchange, json_pack("{s:o, s:s*}", "error", json_text(reason), "kind",
                                        error_kind_key(kind)));
    return respond(connection, status, exchange.content_type, buffer_bytes(&exchange.reply));
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status,
                              const char *reason)
{
    return refuse_as(connection, status, reason, ERROR_OTHER);
}

static const char *header_of(struct MHD_Connection *connection, const char *name)
{
    return http.lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Any port, since `ssh -L` may forward another. Any other name is a site that points at us. */
static bool is_from_this_machine(struct MHD_Connection *connection)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    const char *host = header_of(connection, "Host"), *origin = header_of(connection, "Origin");
    if (!host || (origin && !(text_starts_with(origin, "http://") &&
                              text_equal(origin + strlen("http://"), host))))
        return false;
    uint64_t port;
    FOR_EACH_IN_ARRAY (name, names) {
        const char *rest = text_starts_with(host, *name) ? host + strlen(*name) : NULL;
        if (rest && (!*rest || (*rest == ':' && text_to_u64(rest + 1, &port))))
            return true;
    }
    return false;
}

/* In a time that does not tell how much of a guess was right. */
static bool has_token(const struct server *server, struct MHD_Connection *connection)
{
    SCOPED(heap) char *expected = xasprintf("Bearer %s", server->token);
    const char *given = header_of(connection, "Authorization");
    if (!given || strlen(given) != strlen(expected))
        return false;
    int difference = 0;
    for (size_t i = 0; expected[i]; i++)
        difference |= expected[i] ^ given[i];
    return !difference;
}

static enum MHD_Result serve_asset(struct MHD_Connection *connection, const char *path)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript"},
                                           {".css", "text/css"},
                                           {".svg", "image/svg+xml"}};
    const char *name = text_equal(path, "/") ? "index.html" : path + (*path == '/');
    for (const struct embedded_asset *asset = embedded_assets; asset->name; asset++)
        FOR_EACH_IN_ARRAY (type, types)
            if (text_equal(asset->name, name) && text_ends_with(name, (*type)[0]))
                return respond(connection, MHD_HTTP_OK, (*type)[1],
                               (struct bytes){asset->start, (size_t)(asset->end - asset->start)});
    return refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such file");
}

static const struct route *find_route(const char *method, const char *path)
{
    FOR_EACH_IN_ARRAY (table, route_tables)
        for (const struct route *route = *table; route->path; route++)
            if (text_equal(route->method, method) && text_equal(route->path, path))
                return route;
    return NULL;
}

static enum MHD_Result take_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    struct exchange *exchange = context;
    (void)kind;
    string_list_add(&exchange->names, name);
    string_list_add(&exchange->values, value ? value : "");
    return MHD_YES;
}

static enum MHD_Result serve_route(struct server *server, struct MHD_Connection *connection,
                                   const struct route *route, struct bytes body)
{
    SCOPED(exchange) struct exchange exchange = {.services = &server->services};
    http.get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter, &exchange);
    exchange.body =
        body.size ? json_loadb((const char *)body.data, body.size, 0, NULL) : json_object();
    if (!json_is_object(exchange.body))
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "the request's body is no JSON object");
    SCOPED(error) struct error *error = route->handle(&exchange);
    if (error)
        return refuse_as(connection,
                         error->is_usage ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_UNPROCESSABLE_CONTENT,
                         error->message, error->kind);
    return respond(connection, MHD_HTTP_OK, exchange.content_type, buffer_bytes(&exchange.reply));
}

/* Decides from the headers alone, so that no stranger's body is ever read. */
static enum MHD_Result admit(const struct server *server, struct MHD_Connection *connection,
                             const char *path, const char *method, void **state)
{
    const char *length = header_of(connection, "Content-Length");
    uint64_t size = 0;
    if (!is_from_this_machine(connection))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "Sonde answers only its own page, at 127.0.0.1 or localhost");
    if (!text_starts_with(path, "/api/") && text_equal(method, "GET"))
        return serve_asset(connection, path);
    if (!has_token(server, connection))
        return refuse(connection, MHD_HTTP_UNAUTHORIZED,
                      "this page does not have the server's token; open the address that 'sonde "
                      "gui' printed");
    if (!find_route(method, path))
        return refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such route");
    if (length && (!text_to_u64(length, &size) || size > BODY_LIMIT))
        return refuse(connection, MHD_HTTP_CONTENT_TOO_LARGE, "the request is too large");
    *state = xcalloc(1, sizeof(struct buffer));
    return MHD_YES;
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **state)
{
    struct buffer *body = *state;
    (void)version;
    if (!body)
        return admit(context, connection, path, method, state);
    if (!*size)
        return serve_route(context, connection, find_route(method, path), buffer_bytes(body));
    if (body->size + *size > BODY_LIMIT)
        return MHD_NO;
    buffer_append(body, (struct bytes){(const uint8_t *)data, *size});
    *size = 0;
    return MHD_YES;
}

static void forget_request(void *context, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode code)
{
    (void)context, (void)connection, (void)code;
    if (*state)
        buffer_cleanup(*state);
    free(TAKE(*state));
}

static struct MHD_Daemon *listen_at(struct server *server, unsigned port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    return http.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, (uint16_t)port,
        NULL, NULL, handle, server, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_NOTIFY_COMPLETED,
        forget_request, NULL, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEADER_LIMIT,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTION_LIMIT, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_END);
}

struct error *server_start(unsigned port, const struct project_keeper *project, struct server **out)
{
    if (!embedded_assets[0].name)
        return error_new("this sonde was built without its page; with Node.js and npm installed, "
                         "run 'make demo' in its source");
    TRY(http_library_load());
    SCOPED(server) struct server *server = xcalloc(1, sizeof *server);
    server->token = xasprintf("%016" PRIx64 "%016" PRIx64, random_u64(), random_u64());
    server->services.library = library_new();
    server->services.project = project;
    TRY(jobs_new(&server->services.jobs));
    server->daemon = listen_at(server, port ? port : USUAL_PORT);
    if (!server->daemon && !port)
        server->daemon = listen_at(server, 0);
    if (!server->daemon)
        return error_new("cannot listen on port %u of 127.0.0.1: it is in use, or not for this "
                         "user; choose another with --port",
                         port);
    *out = TAKE(server);
    return NULL;
}

char *server_url(const struct server *server)
{
    /* A browser sends nothing after the "#" to any server. */
    return xasprintf("http://127.0.0.1:%u/#token=%s",
                     http.get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port,
                     server->token);
}

void server_stop(struct server *server)
{
    /* First, because a request may be waiting for a job. */
    if (server->services.jobs)
        jobs_finish(server->services.jobs);
    if (server->daemon)
        http.stop_daemon(server->daemon);
    if (server->services.jobs)
        jobs_free(server->services.jobs);
    library_free(server->services.library);
    free(server->token);
    free(server);
}
