#include "collect/steering.h"

#include "os/file.h"

static bool has_begun(const struct steering *steering)
{
    return steering->progress.phase >= PHASE_SAMPLING;
}

void steering_command(struct steering *steering, struct link *link, enum command command,
                      const char *text)
{
    if (steering->is_ending || !has_begun(steering))
        return;
    SCOPED(buffer) struct buffer body = {0};
    buffer_varint(&body, command);
    buffer_string(&body, text);
    link_send(link, CHANNEL_CONTROL, MESSAGE_COMMAND, buffer_bytes(&body));
    steering->sent++;
    steering->is_ending = command_ends_run(command);
}

void steering_take_state(struct steering *steering, struct reader *message)
{
    steering->obeyed = reader_varint(message);
    steering->progress.is_paused = reader_varint(message);
}

static const char *state_name(const struct steering *steering)
{
    const struct collect_progress *progress = &steering->progress;
    if (!has_begun(steering))
        return progress->phase == PHASE_WAITING ? "waiting" : "starting";
    if (steering->is_ending || progress->phase != PHASE_SAMPLING)
        return "ending";
    return progress->is_paused ? "paused" : "running";
}

static json_t *status_of(const struct steering *steering, const char *state)
{
    const struct collect_progress *progress = &steering->progress;
    SCOPED(heap) char *directory = path_absolute(steering->result_directory);
    return json_pack(
        "{s:o, s:s, s:f, s:f, s:I, s:I, s:I, s:I}", "result", json_text(directory), "state", state,
        "elapsed_time", (double)progress->elapsed_ns / (double)NS_PER_SECOND, "cpu_time",
        (double)progress->cpu_ns / (double)NS_PER_SECOND, "samples", (json_int_t)progress->samples,
        "lost_samples", (json_int_t)progress->lost_samples, "received_bytes",
        (json_int_t)progress->received_bytes, "capture_bytes", (json_int_t)progress->capture_bytes);
}

static void refuse(struct control_client *client, const char *reason)
{
    control_answer(client, json_pack("{s:o}", "error", json_text(reason)));
}

static void take_request(struct steering *steering, struct link *link,
                         struct control_client *client, const char *text)
{
    static const enum command commands[] = {
        [CONTROL_PAUSE] = COMMAND_PAUSE,   [CONTROL_RESUME] = COMMAND_RESUME,
        [CONTROL_STOP] = COMMAND_STOP,     [CONTROL_CANCEL] = COMMAND_STOP,
        [CONTROL_DETACH] = COMMAND_DETACH, [CONTROL_MARK] = COMMAND_MARK,
    };
    if (client->command == CONTROL_STATUS) {
        control_answer(client, status_of(steering, state_name(steering)));
    } else if (command_ends_run(commands[client->command])) {
        steering->is_cancelled |= client->command == CONTROL_CANCEL;
        steering->is_given_up = !has_begun(steering);
        steering_command(steering, link, commands[client->command], NULL);
    } else if (!has_begun(steering)) {
        refuse(client, "the run has not begun yet; --start-paused holds it from its start");
    } else if (steering->is_ending || steering->progress.phase != PHASE_SAMPLING) {
        refuse(client, "the run has ended");
    } else {
        steering_command(steering, link, commands[client->command], text);
        client->awaited = steering->sent;
    }
}

void steering_pump(struct steering *steering, struct link *link)
{
    /* The program may itself send a command before its start has been reported. */
    bool is_about_to_begin = steering->progress.phase == PHASE_STARTING;
    const char *text;
    for (struct control_client *client;
         !is_about_to_begin && (client = control_server_next(&steering->server, &text));)
        take_request(steering, link, client, text);
    FOR_EACH (client, &steering->server.clients)
        if (client->fd >= 0 && client->awaited && client->awaited <= steering->obeyed)
            control_answer(client, status_of(steering, state_name(steering)));
}

void steering_finish(struct steering *steering, const struct error *failure)
{
    FOR_EACH (client, &steering->server.clients) {
        if (client->fd < 0)
            continue;
        if (client->command == CONTROL_CANCEL || (client->has_asked && steering->is_given_up))
            control_answer(client, status_of(steering, "cancelled"));
        else if (failure || client->awaited || !client->has_asked)
            refuse(client, failure ? failure->message : "the run has ended");
        else
            control_answer(client, status_of(steering, "ended"));
    }
    control_server_cleanup(&steering->server);
}

void steering_cleanup(struct steering *steering)
{
    control_server_cleanup(&steering->server);
}
