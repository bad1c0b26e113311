#include "collect/control.h"
#include "os/file.h"
#include "os/local_socket.h"
#include "os/user.h"

#include <errno.h>

/* Longer than a collection waits for a silent target. */
enum { ANSWER_PATIENCE_SECONDS = 45, TEXT_LIMIT = 1000 };

struct error *control_find_running(string_list *directories)
{
    SCOPED(heap) char *runtime = NULL, *prefix = control_link_prefix();
    TRY(user_runtime_directory(&runtime));
    SCOPED(string_list) string_list names = {0};
    directory_names(runtime, &names);
    FOR_EACH (name, &names) {
        if (!text_starts_with(*name, prefix))
            continue;
        SCOPED(heap) char *link = path_join(runtime, *name);
        SCOPED(heap) char *socket = xasprintf("%s/%s.socket", runtime, *name + strlen(prefix));
        SCOPED(heap) char *directory = path_resolve(link);
        SCOPED(fd) int fd = local_socket_connect(socket);
        if (fd < 0 && (errno == ECONNREFUSED || errno == ENOENT))
            local_socket_remove(link);
        else if (directory)
            string_list_add_once(directories, directory);
    }
    vector_sort(directories, text_compare);
    return NULL;
}

static struct error *not_listening(const char *directory)
{
    SCOPED(heap) char *capture = path_join(directory, CAPTURE_NAME);
    if (!file_is_searchable(directory) || path_is_locked(capture))
        return error_new("%s is not a collection of yours on this machine; only the user who "
                         "started a run can control it",
                         directory);
    return error_new("%s is not being collected: its run has ended", directory);
}

static struct error *await_answer(int fd, const char *directory, bool is_patient,
                                  struct buffer *answer)
{
    for (uint64_t start_ns = monotonic_ns(); read_may_continue(fd_read_some(fd, answer, 4096));) {
        SCOPED(vector) wait_list waits = {0};
        wait_list_add(&waits, fd, READY_TO_READ);
        wait_for_any(&waits, NS_PER_SECOND);
        if (!is_patient && monotonic_ns() - start_ns > ANSWER_PATIENCE_SECONDS * NS_PER_SECOND)
            return error_new(
                "the collection of %s does not answer; is it suspended, or waiting at a prompt?",
                directory);
    }
    return NULL;
}

struct error *control_send(const char *result_directory, enum control_command command,
                           const char *text, json_t **status)
{
    if (strlen(text) > TEXT_LIMIT || strchr(text, '\n'))
        return error_usage("a mark's name is one line of at most %d bytes", TEXT_LIMIT);
    SCOPED(heap)
    char *path = NULL, *request = xasprintf("%s %s\n", control_commands[command].name, text);
    TRY(control_socket_path(result_directory, &path));
    SCOPED(fd) int fd = local_socket_connect(path);
    if (fd < 0 || !fd_write_all(fd, bytes_of_text(request)))
        return not_listening(result_directory);
    SCOPED(buffer) struct buffer answer = {0};
    /* The end of a run may take long, with files to pull. */
    TRY(await_answer(fd, result_directory, command == CONTROL_STOP || command == CONTROL_DETACH,
                     &answer));
    SCOPED(json) json_t *parsed = json_loads(buffer_text(&answer), 0, NULL);
    if (!json_is_object(parsed))
        return error_new("the collection of %s ended before it answered", result_directory);
    const char *refusal = json_string_value(json_object_get(parsed, "error"));
    if (refusal)
        return error_new("%s: %s", result_directory, refusal);
    *status = TAKE(parsed);
    return NULL;
}
