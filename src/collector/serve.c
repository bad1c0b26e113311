#include "collector/serve.h"

#include "base/io.h"
#include "base/version.h"
#include "collector/event_survey.h"
#include "collector/file_service.h"
#include "collector/forwarder.h"
#include "collector/inspection.h"
#include "collector/run.h"
#include "collector/upload.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* Samples that wait for a slow link. Past this they are dropped, and counted. */
enum { SAMPLE_BACKLOG_LIMIT = 1 << 20 };

#define PARTING_PATIENCE_NS (2 * NS_PER_SECOND)

static volatile sig_atomic_t is_asked_to_stop;

struct server {
    struct link link;
    struct run run;
    struct upload upload;
    struct forwarder forwarder;
    struct file_service files;
    bool has_files_to_send, is_done;
    uint64_t obeyed; /* commands */
    struct {
        uint64_t obeyed;
        bool has_begun, is_paused;
    } reported;
};

static void note_signal(int signal_number)
{
    if (signal_number == SIGTERM)
        is_asked_to_stop = true;
}

/*
 * Ctrl-C reaches a local collector too, but it is the host that decides what it means. These are
 * caught, not ignored, so that the program starts with the dispositions that the user gave it.
 */
static void catch_signals(void)
{
    static const int caught[] = {SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGPIPE};
    FOR_EACH_IN_ARRAY (signal_number, caught) {
        struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART}, old;
        if (sigaction(*signal_number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(*signal_number, &action, NULL);
    }
}

static void write_link(struct server *server)
{
    link_write(&server->link);
    server->run.recorder.is_congested =
        server->link.channels[CHANNEL_SAMPLES].queue.size > SAMPLE_BACKLOG_LIMIT;
    server->run.recorder.jit.must_wait =
        server->link.channels[CHANNEL_SAMPLES].queue.size > SAMPLE_BACKLOG_LIMIT / 8;
}

static void send_samples(void *context, struct bytes records, bool starts_epoch)
{
    struct server *server = context;
    link_send_chunk(&server->link, CHANNEL_SAMPLES, starts_epoch ? CHUNK_STARTS_EPOCH : 0, records);
    write_link(server);
}

static struct error *start(struct server *server, struct reader *message)
{
    if (server->run.state != RUN_IDLE)
        return error_new("the host asked for a second run");
    TRY(upload_finish(&server->upload));
    TRY(request_decode(message, &server->run.request));
    struct run_setting setting = {
        send_samples, server, server->upload.directory, {server->link.in_fd, server->link.out_fd}};
    TRY(run_start(&server->run, &setting));
    /*
     * Without a higher priority, we are one among the program's hundred threads. Where Linux shares
     * the CPUs by session (autogroup), one of our own makes us the equal of them all.
     */
    if (getpriority(PRIO_PROCESS, 0) >= 0)
        setsid();
    return NULL;
}

/* A command can overtake the request, which waits behind the uploads. */
static struct error *obey_command(struct server *server, enum command command, const char *text)
{
    if (!run_has_begun(&server->run))
        return error_new("the run was stopped before the program started");
    run_obey(&server->run, command, text);
    return NULL;
}

static struct error *take_command(struct server *server, struct reader *message)
{
    uint32_t command = reader_varint32(message);
    SCOPED(heap) char *text = reader_string(message);
    server->obeyed++;
    return obey_command(server, command, text);
}

static void report_state(struct server *server)
{
    if (!server->reported.has_begun && run_has_begun(&server->run)) {
        link_send(&server->link, CHANNEL_CONTROL, MESSAGE_STARTED, (struct bytes){0});
        server->reported.has_begun = true;
    }
    bool is_paused = server->run.recorder.paused_since_ns;
    if (server->reported.obeyed == server->obeyed && server->reported.is_paused == is_paused)
        return;
    SCOPED(buffer) struct buffer body = {0};
    buffer_varint(&body, server->reported.obeyed = server->obeyed);
    buffer_varint(&body, server->reported.is_paused = is_paused);
    link_send(&server->link, CHANNEL_CONTROL, MESSAGE_STATE, buffer_bytes(&body));
}

static struct error *list_events(struct link *link)
{
    SCOPED(buffer) struct buffer lines = {0};
    TRY(event_survey(&lines));
    link_send(link, CHANNEL_CONTROL, MESSAGE_EVENT_LIST, buffer_bytes(&lines));
    return NULL;
}

static struct error *obey(struct server *server, struct record *message)
{
    struct reader *body = &message->body;
    switch (message->tag) {
    case MESSAGE_START:
        return start(server, body);
    case MESSAGE_UPLOAD:
        return upload_begin(&server->upload, body);
    case MESSAGE_FILE_DATA:
        link_give_credit(&server->link, CHANNEL_FILES, body->left);
        return upload_write(&server->upload, reader_bytes(body, body->left));
    case MESSAGE_COMMAND:
        return take_command(server, body);
    case MESSAGE_WANT_FILE:
        if (run_has_begun(&server->run))
            file_service_take_wish(&server->files, body);
        break;
    case MESSAGE_INSPECT:
        inspection_send(&server->link);
        break;
    case MESSAGE_LIST_EVENTS:
        return list_events(&server->link);
    case MESSAGE_IO:
        forwarder_take_input(&server->forwarder, body);
        break;
    case MESSAGE_CREDIT:
        link_take_credit(&server->link, body);
        break;
    case MESSAGE_GOODBYE:
        server->is_done = true;
        break;
    default:
        break;
    }
    return NULL;
}

static struct error *obey_all(struct server *server)
{
    link_read(&server->link);
    for (;;) {
        struct chunk chunk;
        bool found;
        TRY(link_next(&server->link, &chunk, &found));
        if (!found)
            return NULL;
        struct reader payload = reader_of(chunk.payload);
        for (struct record message; record_next(&payload, &message);)
            TRY(obey(server, &message));
    }
}

static void wait_for_work(struct server *server)
{
    SCOPED(vector) poll_list waits = {0};
    poll_list_add(&waits, server->link.in_fd, POLLIN);
    if (link_backlog(&server->link))
        poll_list_add(&waits, server->link.out_fd, POLLOUT);
    forwarder_prepare(&server->forwarder, &server->run.program, &server->link, &waits);
    uint64_t patience_ns = run_prepare(&server->run, &waits);
    patience_ns = server->has_files_to_send ? 0 : MIN(patience_ns, NS_PER_SECOND / 2);
    ppoll(waits.items, waits.count, &(struct timespec){.tv_nsec = (long)patience_ns}, NULL);
}

static bool host_is_gone(struct server *server)
{
    uint64_t timeout_ns = server->run.request.link_timeout_ns;
    return server->link.is_closed || (timeout_ns && link_silence_ns(&server->link) > timeout_ns);
}

static struct error *serve_until_done(struct server *server)
{
    struct run *run = &server->run;
    while (!server->is_done && !host_is_gone(server)) {
        write_link(server);
        wait_for_work(server);
        TRY(obey_all(server));
        if (is_asked_to_stop)
            TRY(obey_command(server, COMMAND_STOP, NULL));
        TRY(run_step(run));
        report_state(server);
        if (run->state == RUN_ENDED && !server->forwarder.is_closing)
            forwarder_close(&server->forwarder, &run->program);
        forwarder_pump(&server->forwarder, &run->program, &server->link);
        server->has_files_to_send =
            file_service_pump(&server->files, &run->recorder, &server->link);
    }
    return NULL;
}

/* Waits for the host to hang up first, or a transport might drop our last words. */
static void report_failure(struct link *link, const struct error *error)
{
    link_send_text(link, error->is_usage ? MESSAGE_MISUSED : MESSAGE_FAILED, error->message);
    for (uint64_t start_ns = monotonic_ns();
         !link->is_closed && monotonic_ns() - start_ns < PARTING_PATIENCE_NS;) {
        link_write(link);
        poll(&(struct pollfd){.fd = link->in_fd, .events = POLLIN}, 1, 20);
        link->parsed = link->received.size;
        link_read(link);
    }
}

struct error *serve(int in_fd, int out_fd, const struct login *login)
{
    struct server server = {.run.program = NO_PROGRAM};
    server.run.program.login = login;
    request_set_defaults(&server.run.request);
    prctl(PR_SET_NAME, COLLECTOR_NAME);
    catch_signals();
    program_reserve_standard_fds();
    link_open(&server.link, in_fd, out_fd);
    SCOPED(buffer) struct buffer hello = {0};
    buffer_varint(&hello, LINK_VERSION);
    buffer_string(&hello, SONDE_VERSION);
    link_send(&server.link, CHANNEL_CONTROL, MESSAGE_HELLO, buffer_bytes(&hello));

    struct error *error = serve_until_done(&server);
    if (error)
        report_failure(&server.link, error);
    run_cleanup(&server.run);
    upload_close(&server.upload, server.run.program.is_let_go);
    file_service_cleanup(&server.files);
    buffer_cleanup(&server.forwarder.input);
    link_cleanup(&server.link);
    return error;
}
