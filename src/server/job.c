#include "server/job.h"

#include "os/child.h"
#include "os/file.h"
#include "os/local_socket.h"
#include "os/process.h"
#include "os/random.h"
#include "os/user.h"
#include "result/manage.h"
#include "server/front.h"

#include <inttypes.h>

enum {
    READ_SIZE = 64 << 10,
    MESSAGE_LIMIT = 1 << 20,
    REPLY_LIMIT = 16 << 20,
    ANSWER_LIMIT = 1024,
    /* A pipe holds no more; a program that outlives its run might write for ever. */
    LAST_READS = 16,
};

bool job_collects(const struct job *job)
{
    return text_equal(job->arguments.items[0], "collect");
}

bool job_is_in_phase(const struct job *job, const char *phase)
{
    return job->pid && job->phase && text_equal(job->phase, phase);
}

static struct error *make_directory(struct job *job, const char *program)
{
    SCOPED(heap) char *runtime = NULL;
    TRY(user_runtime_directory(&runtime));
    SCOPED(heap) char *path = xasprintf("%s/job-%016" PRIx64, runtime, random_u64());
    if (!directory_make_new(path))
        return error_errno("cannot make %s", path);
    job->directory = TAKE(path);
    SCOPED(heap) char *socket_path = path_join(job->directory, FRONT_SOCKET_NAME);
    SCOPED(heap) char *askpass_path = path_join(job->directory, FRONT_ASKPASS_NAME);
    TRY(symlink_replace(program, askpass_path));
    return local_socket_listen(socket_path, &job->listener);
}

static struct error *spawn(struct job *job, const char *program)
{
    SCOPED(fd) int input = -1, unused = -1, output = -1, reply = -1;
    TRY(pipe_make(&input, &unused));
    TRY(pipe_make(&job->output_fd, &output));
    fd_set_nonblocking(job->output_fd);
    if (!job_collects(job)) {
        TRY(pipe_make(&job->reply_fd, &reply));
        fd_set_nonblocking(job->reply_fd);
    }
    SCOPED(string_list) string_list command = {0};
    string_list_add(&command, program);
    string_list_add(&command, FRONT_OPTION);
    string_list_add(&command, job->directory);
    string_list_add_all(&command, &job->arguments);
    /* libmicrohttpd's threads block SIGPIPE, and a profiled program must not inherit that. */
    return process_spawn(
        &(struct spawn){command.items, .standard = {input, reply < 0 ? output : reply, output},
                        .inherited_fd = -1, .leaves_terminal = true, .unblocks_signals = true},
        &job->pid);
}

struct error *job_start(const char *program, const string_list *arguments, struct job **out)
{
    SCOPED(job) struct job *job = xmalloc(sizeof *job);
    *job = (struct job){.listener = -1, .output_fd = -1, .reply_fd = -1};
    string_list_add_all(&job->arguments, arguments);
    TRY(make_directory(job, program));
    TRY(spawn(job, program));
    *out = TAKE(job);
    return NULL;
}

static void hang_up(struct job_caller *caller)
{
    fd_cleanup(&caller->fd);
    buffer_cleanup(&caller->unread);
    json_decref(caller->prompt);
    *caller = (struct job_caller){.fd = -1};
}

static void close_channels(struct job *job)
{
    FOR_EACH (caller, &job->callers)
        hang_up(caller);
    vector_free(&job->callers);
    fd_cleanup(&job->listener);
    fd_cleanup(&job->output_fd);
    fd_cleanup(&job->reply_fd);
    if (job->directory)
        tree_remove(job->directory);
    free(TAKE(job->directory));
}

void job_free(struct job *job)
{
    close_channels(job);
    string_list_cleanup(&job->arguments);
    free(job->phase);
    free(job->result);
    free(job->error);
    json_decref(job->progress);
    buffer_cleanup(&job->reply);
    job_history_cleanup(&job->history);
    free(job);
}

void job_prepare(const struct job *job, wait_list *waits)
{
    wait_list_add(waits, job->listener, READY_TO_READ);
    wait_list_add(waits, job->output_fd, READY_TO_READ);
    wait_list_add(waits, job->reply_fd, READY_TO_READ);
    FOR_EACH (caller, &job->callers)
        wait_list_add(waits, caller->fd, READY_TO_READ);
}

static void take_text(const json_t *message, const char *key, char **slot)
{
    const char *text = json_string_value(json_object_get(message, key));
    if (text)
        text_replace(slot, text);
}

static void take_message(struct job *job, struct job_caller *caller, const json_t *message)
{
    json_t *prompt = json_object_get(message, "prompt");
    json_t *progress = json_object_get(message, "progress");
    if (prompt && !caller->prompt)
        caller->prompt = json_pack("{s:I, s:O, s:O?}", "id", (json_int_t)++job->prompt_count,
                                   "text", prompt, "kind", json_object_get(message, "kind"));
    take_text(message, "phase", &job->phase);
    take_text(message, "result", &job->result);
    take_text(message, "error", &job->error);
    if (progress) {
        json_decref(job->progress);
        job->progress = json_incref(progress);
        job_history_add_progress(&job->history, progress);
    }
}

/* Returns whether anything arrived. */
static bool hear(struct job *job, struct job_caller *caller)
{
    struct buffer *unread = &caller->unread;
    ssize_t size = fd_read_some(caller->fd, unread, READ_SIZE);
    bool is_open = read_may_continue(size);
    for (const uint8_t *end; unread->size && (end = memchr(unread->data, '\n', unread->size));) {
        size_t length = (size_t)(end - unread->data);
        SCOPED(json) json_t *message = json_loadb((const char *)unread->data, length, 0, NULL);
        take_message(job, caller, message);
        buffer_consume(unread, length + 1);
    }
    if (!is_open || unread->size > MESSAGE_LIMIT)
        hang_up(caller);
    return size > 0;
}

static bool read_pipe(int *fd, struct buffer *out)
{
    ssize_t size = *fd < 0 ? 0 : fd_read_some(*fd, out, READ_SIZE);
    if (!read_may_continue(size))
        fd_cleanup(fd);
    return size > 0;
}

static bool read_channels(struct job *job)
{
    for (int fd; (fd = local_socket_accept(job->listener)) >= 0;)
        vector_push(&job->callers, (struct job_caller){.fd = fd});
    bool has_read = read_pipe(&job->output_fd, &job->history.output);
    job_history_trim(&job->history);
    has_read |= read_pipe(&job->reply_fd, &job->reply);
    if (job->reply.size > REPLY_LIMIT)
        fd_cleanup(&job->reply_fd);
    FOR_EACH (caller, &job->callers)
        has_read |= caller->fd >= 0 && hear(job, caller);
    return has_read;
}

/* An interrupt that was meant to cancel may find that the run has just begun, and only stop it. */
static void discard_result(struct job *job)
{
    SCOPED(heap) char *path = TAKE(job->result);
    SCOPED(result) struct result *result = NULL;
    bool is_gone;
    if (succeeded(result_open(path, &result)))
        error_free(result_delete(result, &is_gone));
}

void job_pump(struct job *job)
{
    if (!job->pid)
        return;
    read_channels(job);
    if (!child_has_ended(job->pid, &job->status))
        return;
    job->pid = 0;
    for (int round = 0; round < LAST_READS && read_channels(job); round++)
        continue;
    close_channels(job);
    if (job->result && job->is_cancelled && job_collects(job))
        discard_result(job);
    SCOPED(heap) char *manifest = job->result ? path_join(job->result, MANIFEST_NAME) : NULL;
    if (manifest && !file_exists(manifest))
        free(TAKE(job->result));
    if (job->status && !job->error)
        job->error = xasprintf("sonde %s ended with status %d, and gave no reason",
                               job->arguments.items[0], job->status);
}

void job_interrupt(struct job *job)
{
    if (job->pid)
        child_interrupt(job->pid);
    FOR_EACH (caller, &job->callers)
        if (caller->prompt)
            hang_up(caller);
}

struct error *job_answer(struct job *job, uint64_t prompt_id, const char *answer)
{
    if (answer && (strlen(answer) > ANSWER_LIMIT || strpbrk(answer, "\r\n")))
        return error_usage("an answer is one line of at most %d bytes", ANSWER_LIMIT);
    FOR_EACH (caller, &job->callers) {
        if (!caller->prompt ||
            (uint64_t)json_integer_value(json_object_get(caller->prompt, "id")) != prompt_id)
            continue;
        if (answer && fd_write_all(caller->fd, bytes_of_text(answer)))
            fd_write_all(caller->fd, bytes_of_text("\n"));
        hang_up(caller);
        return NULL;
    }
    return error_new("that question is no longer being asked");
}

static const char *state_of(const struct job *job)
{
    if (job->pid)
        return job->is_cancelled ? "cancelling" : job->is_stopping ? "stopping" : "running";
    return job->is_cancelled ? "cancelled" : job->status ? "failed" : "done";
}

json_t *job_describe(const struct job *job)
{
    json_t *arguments = json_array(), *prompt = NULL;
    FOR_EACH (word, &job->arguments)
        json_array_append_new(arguments, json_text(*word));
    FOR_EACH (caller, &job->callers)
        prompt = prompt ? prompt : caller->prompt;
    /* Copies, because the description outlives the lock. */
    return json_pack("{s:I, s:o, s:s, s:s?, s:s?, s:s?, s:o?, s:o?}", "id", (json_int_t)job->id,
                     "arguments", arguments, "state", state_of(job), "phase", job->phase, "result",
                     job->result, "error", job->error, "progress", json_deep_copy(job->progress),
                     "prompt", json_deep_copy(prompt));
}
