#include "base/hash.h"
#include "collect/control.h"
#include "os/file.h"
#include "os/local_socket.h"
#include "os/user.h"

#include <inttypes.h>

enum { REQUEST_LIMIT = 4096, CLIENT_LIMIT = 64 };

const struct control_command_info control_commands[] = {
    {"pause", "Stop sampling; the program runs on"},
    {"resume", "Sample again"},
    {"stop", "End the run and a launched program, and finalize"},
    {"cancel", "End the run and a launched program, and discard the result"},
    {"detach", "End the run and finalize, but leave the program running"},
    {"mark", "Note this moment, with a name if one follows"},
    {"status", "Show the run's state and size"},
    {0},
};

struct error *control_socket_path(const char *result_directory, char **out)
{
    SCOPED(heap) char *directory = NULL;
    TRY(user_runtime_directory(&directory));
    struct file_status status;
    if (!file_status(result_directory, &status))
        return error_errno("cannot find %s", result_directory);
    *out = xasprintf("%s/%" PRIx64 "-%" PRIx64 ".socket", directory, status.device, status.inode);
    return NULL;
}

char *control_link_prefix(void)
{
    /* One account may serve several people or jobs, each with a home of its own. */
    SCOPED(heap) char *home = user_home();
    return xasprintf("run-%08x-", (uint32_t)hash_bytes(bytes_of_text(home)));
}

struct error *control_server_open(struct control_server *server, const char *result_directory)
{
    SCOPED(heap) char *path = NULL;
    TRY(control_socket_path(result_directory, &path));
    TRY(local_socket_listen(path, &server->fd));
    SCOPED(heap) char *directory = path_directory(path), *prefix = control_link_prefix();
    SCOPED(heap) char *absolute = path_absolute(result_directory);
    const char *name = path_base_name(path);
    server->link_path = xasprintf("%s/%s%.*s", directory, prefix, (int)strcspn(name, "."), name);
    server->socket_path = TAKE(path);
    return symlink_replace(absolute, server->link_path);
}

void control_server_prepare(const struct control_server *server, wait_list *waits)
{
    if (server->socket_path && server->clients.count < CLIENT_LIMIT)
        wait_list_add(waits, server->fd, READY_TO_READ);
    FOR_EACH (client, &server->clients)
        wait_list_add(waits, client->has_asked ? -1 : client->fd, READY_TO_READ);
}

static void hang_up(struct control_client *client)
{
    fd_cleanup(&client->fd);
    buffer_cleanup(&client->line);
}

void control_answer(struct control_client *client, json_t *answer)
{
    SCOPED(heap) char *text = json_dumps(answer, JSON_COMPACT);
    json_decref(answer);
    /* An answer is far smaller than a socket's buffer, so this never waits. */
    fd_write_all(client->fd, bytes_of_text(text ? text : ""));
    hang_up(client);
}

static void admit_clients(struct control_server *server)
{
    size_t kept = 0;
    FOR_EACH (client, &server->clients)
        if (client->fd >= 0)
            server->clients.items[kept++] = *client;
    server->clients.count = kept;
    for (int fd; server->socket_path && server->clients.count < CLIENT_LIMIT &&
                 (fd = local_socket_accept(server->fd)) >= 0;)
        vector_push(&server->clients, (struct control_client){.fd = fd});
}

static bool read_request(struct control_client *client, const char **text)
{
    bool may_continue = read_may_continue(fd_read_some(client->fd, &client->line, REQUEST_LIMIT));
    char *line = buffer_text(&client->line), *end = strchr(line, '\n');
    /* A command whose sender has given up must not take effect long after. */
    bool is_abandoned = !may_continue || (end && fd_is_ready(client->fd, READY_TO_READ));
    if (is_abandoned || client->line.size > REQUEST_LIMIT)
        hang_up(client);
    if (client->fd < 0 || !end)
        return false;
    *end = 0;
    const char *name = strsep(&line, " ");
    *text = line ? line : "";
    for (client->command = 0; control_commands[client->command].name; client->command++)
        if (text_equal(control_commands[client->command].name, name))
            return client->has_asked = true;
    control_answer(
        client, json_pack("{s:s}", "error",
                          "the collection is of an older Sonde, which does not know this command"));
    return false;
}

struct control_client *control_server_next(struct control_server *server, const char **text)
{
    admit_clients(server);
    FOR_EACH (client, &server->clients)
        if (!client->has_asked && read_request(client, text))
            return client;
    return NULL;
}

void control_server_cleanup(struct control_server *server)
{
    if (server->socket_path) {
        local_socket_remove(server->link_path);
        local_socket_remove(server->socket_path);
        fd_cleanup(&server->fd);
    }
    FOR_EACH (client, &server->clients)
        hang_up(client);
    vector_free(&server->clients);
    free(TAKE(server->socket_path));
    free(TAKE(server->link_path));
}
