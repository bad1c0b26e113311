#include "cli/front.h"

#include "os/local_socket.h"
#include "os/terminal.h"
#include "os/wait.h"
#include "server/front.h"

#include <stdio.h>

/* Read in one piece, so that no grown buffer leaves a copy of a secret behind. */
enum { ANSWER_ROOM = 8192 };

struct front {
    char *socket_path, *askpass_path;
    int fd;
};

struct error *front_open(const char *directory, struct front **out)
{
    SCOPED(front) struct front *front = xcalloc(1, sizeof *front);
    front->socket_path = path_join(directory, FRONT_SOCKET_NAME);
    front->askpass_path = path_join(directory, FRONT_ASKPASS_NAME);
    front->fd = local_socket_connect(front->socket_path);
    if (front->fd < 0)
        return error_errno("cannot reach 'sonde gui' at %s", front->socket_path);
    *out = TAKE(front);
    return NULL;
}

void front_close(struct front *front)
{
    fd_cleanup(&front->fd);
    free(front->socket_path);
    free(front->askpass_path);
    free(front);
}

static void await(int fd, enum readiness readiness)
{
    SCOPED(vector) wait_list waits = {0};
    wait_list_add(&waits, fd, readiness);
    wait_for_any(&waits, 200 * NS_PER_MS);
}

/* Takes over the message. */
static void send_message(int fd, json_t *message)
{
    SCOPED(heap) char *text = json_dumps(message, JSON_COMPACT);
    SCOPED(buffer) struct buffer line = {0};
    json_decref(message);
    buffer_printf(&line, "%s\n", text);
    while (fd_write_some(fd, &line) && line.size)
        await(fd, READY_TO_WRITE);
}

void front_tell(const struct front *front, const char *key, const char *text)
{
    if (front)
        send_message(front->fd, json_pack("{s:o}", key, json_text(text)));
}

void front_tell_progress(const struct front *front, const struct collect_progress *progress)
{
    static const char *const phases[] = {
        [PHASE_CONNECTING] = "connecting", [PHASE_UPLOADING] = "uploading",
        [PHASE_STARTING] = "starting",     [PHASE_WAITING] = "waiting",
        [PHASE_SAMPLING] = "sampling",     [PHASE_FETCHING] = "fetching",
    };
    /* A server that is suspended must not hold up the collection. */
    if (!front || !fd_is_ready(front->fd, READY_TO_WRITE))
        return;
    json_t *message = json_pack(
        "{s:s, s:{s:b, s:b, s:f, s:f, s:I, s:I, s:I, s:o, s:I}}", "phase", phases[progress->phase],
        "progress", "is_paused", progress->is_paused, "has_cpu_time", !progress->lacks_clock,
        "elapsed_time", (double)progress->elapsed_ns / (double)NS_PER_SECOND, "cpu_time",
        (double)progress->cpu_ns / (double)NS_PER_SECOND, "samples", (json_int_t)progress->samples,
        "lost_samples", (json_int_t)progress->lost_samples, "received_bytes",
        (json_int_t)progress->received_bytes, "file",
        json_text(progress->file ? progress->file : ""), "file_bytes",
        (json_int_t)progress->file_bytes);
    if (progress->result_directory)
        json_object_set_new(message, "result", json_text(progress->result_directory));
    send_message(front->fd, message);
}

/* Each question has a connection of its own, whose end withdraws it. */
static char *ask(const char *socket_path, const char *kind, const char *prompt)
{
    SCOPED(fd) int fd = local_socket_connect(socket_path);
    if (fd < 0)
        return NULL;
    send_message(fd, json_pack("{s:o, s:s}", "prompt", json_text(prompt), "kind", kind));
    SCOPED(buffer) struct buffer answer = {0};
    buffer_room(&answer, ANSWER_ROOM);
    for (int interrupts_before = interrupt_count();
         interrupt_count() == interrupts_before &&
         read_may_continue(fd_read_some(fd, &answer, ANSWER_ROOM / 2));)
        await(fd, READY_TO_READ);
    if (!answer.size || answer.data[--answer.size] != '\n')
        return NULL;
    return buffer_take_text(&answer);
}

static char *ask_secret(void *context, const char *prompt)
{
    const struct front *front = context;
    return ask(front->socket_path, "secret", prompt);
}

void front_take_prompts(struct front *front, struct target_options *target)
{
    if (!front)
        return;
    target->ask_secret = ask_secret;
    target->secret_context = front;
    target->askpass = front->askpass_path;
}

/* OpenSSH's readpass.c gives a hint for all but the question about a host's key. */
static const char *kind_of(const char *prompt)
{
    const char *hint = getenv("SSH_ASKPASS_PROMPT");
    if (hint && text_equal(hint, "none"))
        return "notice";
    bool is_question = (hint && text_equal(hint, "confirm")) || strstr(prompt, "(yes/no");
    return is_question ? "question" : "secret";
}

int front_run_askpass(const char *link, const char *prompt)
{
    SCOPED(heap) char *directory = path_directory(link);
    SCOPED(heap) char *socket_path = path_join(directory, FRONT_SOCKET_NAME);
    SCOPED(heap) char *answer = ask(socket_path, kind_of(prompt), prompt);
    if (!answer)
        return EXIT_FAILURE;
    puts(answer);
    secret_erase(answer);
    return EXIT_SUCCESS;
}
