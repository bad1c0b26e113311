/* What other processes send: requests to the server, a job's messages, and commands to a run. */
#include "fuzz.h"

#include "cli/gui_project.h"
#include "collect/steering.h"
#include "os/child.h"
#include "os/file.h"
#include "os/process.h"
#include "server/assets.h"
#include "server/http_library.h"
#include "server/job.h"
#include "server/jobs.h"
#include "server/server.h"

#include <arpa/inet.h>
#include <sys/socket.h>

/* libmicrohttpd's part is played here: it hands over a request that it has taken apart. */
struct MHD_Connection {
    string_list names, values; /* of the headers */
    char *query;
    unsigned status; /* 0 until there is a response */
};

static struct {
    MHD_AccessHandlerCallback handle;
    MHD_RequestCompletedCallback forget;
    void *context;
} handlers;

static struct MHD_Daemon *start_daemon(unsigned flags, uint16_t port,
                                       MHD_AcceptPolicyCallback accepts, void *accept_context,
                                       MHD_AccessHandlerCallback handle, void *context, ...)
{
    (void)flags, (void)port, (void)accepts, (void)accept_context;
    va_list options;
    va_start(options, context);
    require(va_arg(options, int) == MHD_OPTION_SOCK_ADDR &&
                va_arg(options, struct sockaddr_in *)->sin_addr.s_addr == htonl(INADDR_LOOPBACK) &&
                va_arg(options, int) == MHD_OPTION_NOTIFY_COMPLETED,
            "the server would listen on this machine alone");
    handlers.forget = va_arg(options, MHD_RequestCompletedCallback);
    va_end(options);
    handlers.handle = handle;
    handlers.context = context;
    return (struct MHD_Daemon *)&handlers;
}

static const union MHD_DaemonInfo *get_daemon_info(struct MHD_Daemon *daemon,
                                                   enum MHD_DaemonInfoType type, ...)
{
    static const union MHD_DaemonInfo info;
    (void)daemon, (void)type;
    return &info;
}

static const char *lookup_header(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                 const char *name)
{
    (void)kind;
    for (size_t at = 0; at < connection->names.count; at++)
        if (text_equal(connection->names.items[at], name))
            return connection->values.items[at];
    return NULL;
}

static int each_parameter(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                          MHD_KeyValueIterator take, void *context)
{
    for (char *value; (value = strsep(&connection->query, "&"));) {
        const char *name = strsep(&value, "=");
        take(context, kind, name, value);
    }
    return 0;
}

/* The page has one file, whether or not it was built. */
const struct embedded_asset embedded_assets[] = {{.name = "index.html"}, {0}};

static struct MHD_Response *create_response(size_t size, void *body,
                                            enum MHD_ResponseMemoryMode mode)
{
    (void)mode;
    return (struct MHD_Response *)(size ? xstrndup(body, size) : xstrdup(""));
}

static enum MHD_Result add_header(struct MHD_Response *response, const char *name,
                                  const char *value)
{
    if (text_equal(name, "Content-Type") && text_equal(value, "application/json")) {
        SCOPED(json)
        json_t *reply = json_loads((const char *)response, JSON_DECODE_INT_AS_REAL, NULL);
        require(reply, "a reply is JSON");
    }
    return MHD_YES;
}

static enum MHD_Result queue_response(struct MHD_Connection *connection, unsigned status,
                                      struct MHD_Response *response)
{
    (void)response;
    require(!connection->status, "a request has one response");
    connection->status = status;
    return MHD_YES;
}

static void destroy_response(struct MHD_Response *response)
{
    free(response);
}

STAND_IN(struct error *, http_library_load, (void))
{
    http = (struct http_library){.add_response_header = add_header,
                                 .create_response_from_buffer = create_response,
                                 .destroy_response = destroy_response,
                                 .get_connection_values = each_parameter,
                                 .get_daemon_info = get_daemon_info,
                                 .lookup_connection_value = lookup_header,
                                 .queue_response = queue_response,
                                 .start_daemon = start_daemon};
    return NULL;
}

/* A job's arguments are read as the child would read them. */
STAND_IN(struct error *, jobs_start,
         (struct jobs * jobs, const string_list *arguments, uint64_t *id))
{
    (void)jobs;
    require(text_has_word("collect import finalize target", arguments->items[0]),
            "a page starts only these actions");
    *id = try_command(arguments->items);
    return NULL;
}

STAND_IN(struct error *, jobs_run,
         (struct jobs * jobs, const string_list *arguments, struct buffer *reply))
{
    (void)jobs, (void)reply;
    require(try_command(arguments->items), "no name in a request passes for an option");
    return NULL;
}

/* The server lasts, as a real one does. Returns the header's value that it asks for. */
static const char *authorization(void)
{
    static char *value;
    if (!value) {
        struct server *server = NULL;
        require_success(server_start(0, &gui_project_keeper, &server));
        SCOPED(heap) char *url = server_url(server);
        value = xasprintf("Bearer %s", strrchr(url, '=') + 1);
    }
    return value;
}

static void check_admission(struct MHD_Connection *connection, const char *path)
{
    const char *host = lookup_header(connection, MHD_HEADER_KIND, "Host") ?: "";
    const char *origin = lookup_header(connection, MHD_HEADER_KIND, "Origin");
    const char *given = lookup_header(connection, MHD_HEADER_KIND, "Authorization") ?: "";
    SCOPED(heap)
    char *name = xstrndup(host, *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":"));
    SCOPED(heap) char *own_origin = xasprintf("http://%s", host);
    require(*name && text_has_word("127.0.0.1 localhost [::1]", name) &&
                (!origin || text_equal(origin, own_origin)),
            "only its own page is answered");
    require(!text_starts_with(path, "/api/") || text_equal(given, authorization()),
            "a route needs the token");
}

/* "METHOD PATH?QUERY", lines of "NAME:VALUE", an empty line and the body. TOKEN stands for that. */
static bool send_request(char *text)
{
    const char *token = authorization();
    struct MHD_Connection connection = {.query = strsep(&text, "\n")};
    const char *method = strsep(&connection.query, " "),
               *path = strsep(&connection.query, "?") ?: "";
    for (char *line; (line = strsep(&text, "\n")) && *line;) {
        string_list_add(&connection.names, strsep(&line, ":"));
        string_list_add(&connection.values, !line ? "" : text_equal(line, "TOKEN") ? token : line);
    }
    void *state = NULL;
    bool goes_on = true;
    size_t body_size = text ? strlen(text) : 0, sizes[] = {0, body_size, 0};
    for (size_t *size = sizes; size < sizes + COUNT_OF(sizes) && goes_on && !connection.status;
         size++)
        goes_on = handlers.handle(handlers.context, &connection, path, method, "HTTP/1.1", text,
                                  size, &state);
    require(connection.status || !goes_on, "a request is answered");
    if (state || connection.status == MHD_HTTP_OK)
        check_admission(&connection, path);
    handlers.forget(NULL, &connection, &state, MHD_REQUEST_TERMINATED_COMPLETED_OK);
    string_list_cleanup(&connection.names);
    string_list_cleanup(&connection.values);
    return connection.status == MHD_HTTP_OK || connection.status == MHD_HTTP_UNPROCESSABLE_CONTENT;
}

/* A request a piece. */
static bool run_server(struct bytes input)
{
    static const char manifest[] = "{\"format\": \"sonde-result\", \"format_version\": 1}";
    write_file("result/" MANIFEST_NAME, bytes_of_text(manifest));
    bool is_answered = true;
    for (struct reader rest = reader_of(input); rest.left;) {
        SCOPED(heap) char *text = piece_text(&rest);
        is_answered &= send_request(text);
    }
    return is_answered;
}

static void seed_server(input_list *seeds)
{
    static const char *const requests[][2] = {
        {"GET /", ""},
        {"GET /api/jobs", ""},
        {"GET /api/job?id=1&output-from=9", ""},
        {"POST /api/jobs", "{'arguments':['collect','hotspots','-t','ssh:a','--','app']}"},
        {"POST /api/job/command", "{'id':1,'command':'mark','text':'now'}"},
        {"POST /api/job/answer", "{'id':1,'prompt':1,'answer':'yes'}"},
        {"POST /api/project", "{'approve':'','settings':{'env':['A=b c'],'program':['app']}}"},
        {"GET /api/results", ""},
        {"POST /api/results/rename", "{'result':'result','name':'-x'}"},
        {"POST /api/results/delete", "{'result':'result'}"},
        {"POST /api/results/forget", "{'result':'result','source_maps':['a=b']}"},
        {"GET /api/directory?path=result/../none", ""},
    };
    FOR_EACH_IN_ARRAY (request, requests) {
        struct buffer *input = input_add(seeds, (struct bytes){0});
        buffer_printf(input,
                      "%s\nHost:localhost:80\nOrigin:http://localhost:80\nAuthorization:TOKEN\n"
                      "Content-Length:%zu\n\n%s",
                      (*request)[0], strlen((*request)[1]), (*request)[1]);
        for (char *quote = buffer_text(input); (quote = strchr(quote, '\''));)
            *quote = '"';
    }
}

/* One end of a connection, whose other end has sent the bytes and is added to `peers`. */
static int connection_with(struct reader sent, u32_vector *peers)
{
    int near = -1, far = -1;
    require_success(socket_pair_make(&near, &far));
    fd_set_nonblocking(near);
    send(far, sent.next, sent.left, MSG_DONTWAIT);
    vector_push(peers, (uint32_t)far);
    return near;
}

/* Each answer must be a JSON object, if `are_objects`. Returns how many had one. */
static size_t hang_up_all(u32_vector *peers, bool are_objects)
{
    size_t answered = 0;
    FOR_EACH (peer, peers) {
        SCOPED(fd) int fd = (int)*peer;
        SCOPED(buffer) struct buffer answer = {0};
        fd_set_nonblocking(fd);
        answered += fd_read_some(fd, &answer, 4096) > 0;
        SCOPED(json) json_t *parsed = json_loads(buffer_text(&answer), 0, NULL);
        require(!are_objects || !answer.size || json_is_object(parsed), "an answer is an object");
    }
    vector_free(peers);
    return answered;
}

enum { PEER_LIMIT = 32 };

static bool is_job_over;

STAND_IN(bool, child_has_ended, (int pid, int *status))
{
    (void)pid, (void)status;
    return is_job_over;
}

static void describe_job(struct job *job, uint64_t output_from)
{
    SCOPED(json) json_t *description = job_describe(job);
    require(description, "a job can be described");
    job_history_describe(&job->history, output_from, !job->pid, description);
    require(json_object_get(description, "output"), "any output can be shown");
}

/* The job's output, and then what each of its connections says. */
static bool run_job(struct bytes input)
{
    SCOPED(job) struct job *job = xmalloc(sizeof *job);
    struct reader rest = reader_of(input), piece = {0};
    u32_vector peers = {0};
    piece_next(&rest, &piece);
    *job = (struct job){.pid = INT32_MAX,
                        .listener = -1,
                        .reply_fd = -1,
                        .output_fd = descriptor_of(reader_bytes(&piece, piece.left))};
    string_list_add(&job->arguments, "collect");
    is_job_over = false;
    while (peers.count < PEER_LIMIT && piece_next(&rest, &piece)) {
        vector_push(&job->callers, (struct job_caller){.fd = connection_with(piece, &peers)});
        job_pump(job);
        describe_job(job, peers.count);
    }
    succeeded(job_answer(job, 1, "yes"));
    is_job_over = true;
    job_pump(job);
    describe_job(job, 0);
    return hang_up_all(&peers, false) && job->history.points.count;
}

static void seed_job(input_list *seeds)
{
    static const char *const pieces[] = {
        "caf\xc3\xa9 \xe2\x82",
        "{\"phase\":\"sampling\",\"result\":\"r\",\"progress\":{\"elapsed_time\":1.5,"
        "\"cpu_time\":1,\"samples\":9,\"is_paused\":true}}\n{\"error\":\"failed\"}\n",
        "{\"prompt\":\"Password:\",\"kind\":\"secret\"}\n"};
    struct buffer *input = input_add(seeds, (struct bytes){0});
    FOR_EACH_IN_ARRAY (piece, pieces)
        piece_add(input, bytes_of_text(*piece));
}

/* A client a piece. Its first byte says how far the run is. */
static bool run_control(struct bytes input)
{
    SCOPED(steering) struct steering steering = {.result_directory = "."};
    SCOPED(link) struct link link;
    u32_vector peers = {0};
    link_open(&link, -1, -1);
    for (struct reader rest = reader_of(input), piece;
         peers.count < PEER_LIMIT && piece_next(&rest, &piece);) {
        uint8_t bits = reader_u8(&piece);
        steering.progress.phase = (bits & 7) % (PHASE_FETCHING + 1);
        steering.obeyed = bits & 8 ? steering.sent : steering.obeyed;
        vector_push(&steering.server.clients,
                    (struct control_client){.fd = connection_with(piece, &peers)});
        steering_pump(&steering, &link);
    }
    steering_finish(&steering, NULL);
    return hang_up_all(&peers, true) && steering.sent;
}

static void seed_control(input_list *seeds)
{
    static const char *const requests[] = {"status\n", "pause \n", "mark here\n", "resume\n",
                                           "new\n",    "stop\n",   "cancel"};
    struct buffer *input = input_add(seeds, (struct bytes){0});
    FOR_EACH_IN_ARRAY (request, requests) {
        buffer_u8(input, PHASE_SAMPLING | 8);
        piece_add(input, bytes_of_text(*request));
    }
}

const struct fuzz_target server_targets[] = {
    {"server", run_server, seed_server, 200},
    {"job", run_job, seed_job, 200},
    {"control", run_control, seed_control, 200},
    {0},
};
