/*
 * Commands for a running collection, from another process of the same user. Each collection
 * listens in the user's runtime directory, under a name made from its result's inode.
 * A request is one line, "NAME TEXT". The answer is a JSON object: the status, or an `error`.
 */
#pragma once

#include "os/wait.h"
#include "result/result.h"

enum control_command {
    CONTROL_PAUSE,
    CONTROL_RESUME,
    CONTROL_STOP,
    CONTROL_CANCEL,
    CONTROL_DETACH,
    CONTROL_MARK,
    CONTROL_STATUS,
};

struct control_command_info {
    const char *name, *summary;
};

/* In the order of the enum. Ends with a row whose name is NULL. */
extern const struct control_command_info control_commands[];

/* The socket of the collection that writes this result. */
MUST_USE struct error *control_socket_path(const char *result_directory, char **out);
/* The start of the names of the links that lead from a home's collections to their results. */
NEVER_NULL char *control_link_prefix(void);

/* The collection's side. */

struct control_client {
    int fd;
    struct buffer line;
    bool has_asked;
    enum control_command command;
    uint64_t awaited; /* the number of the link command whose effect it waits for; 0 for the end */
};

struct control_server {
    char *socket_path, *link_path;
    int fd; /* valid if socket_path is set */
    VECTOR(struct control_client) clients;
};

MUST_USE struct error *control_server_open(struct control_server *server,
                                           const char *result_directory);
void control_server_prepare(const struct control_server *server, wait_list *waits);
/* A client whose request has just arrived, or NULL. *text is valid until it is answered. */
struct control_client *control_server_next(struct control_server *server, const char **text);
/* Takes over the answer, and hangs up. */
void control_answer(struct control_client *client, json_t *answer);
void control_server_cleanup(struct control_server *server);

/* The commanding side. */

/* The result directories of this user's running collections, sorted. */
MUST_USE struct error *control_find_running(string_list *directories);
/* Returns once the command has taken effect: for those that end a run, once the capture is whole.
 */
MUST_USE struct error *control_send(const char *result_directory, enum control_command command,
                                    const char *text, json_t **status);
