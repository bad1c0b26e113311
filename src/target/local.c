/* This machine: the collector runs from memory, and the program inherits our descriptors. */
#include "os/process.h"
#include "os/user.h"
#include "target/collectors.h"
#include "target/deploy.h"
#include "target/transport.h"

static struct error *parse(struct target *target, const char *rest)
{
    target->name = xstrdup("this machine");
    return rest ? error_new("this machine needs no address") : NULL;
}

/*
 * The launcher has our standard descriptors, for the program, and gives sudo others. They are
 * pipes, because a sudo with use_pty leaves the terminal alone only as part of a pipeline.
 */
static struct error *spawn_launcher(const struct sudo *sudo, struct bytes collector)
{
    struct target *target = sudo->shell->target;
    SCOPED(fd) int input = -1, output = -1, diagnostics = -1;
    TRY(shell_make_pipes(target, &input, &output, &diagnostics));
    SCOPED(heap)
    char *start = xasprintf("sonde-collector launch %s %d %d %d", sudo->socket_name, input, output,
                            diagnostics);
    SCOPED(string_list) string_list words = {0};
    string_list_split(&words, start, " ");
    string_list_add_all(&words, &sudo->command);
    struct spawn spawn = {SPAWN_DEFAULTS, .executable = collector, .arguments = words.items,
                          .passed_fds = (int[]){input, output, diagnostics}};
    return process_spawn(&spawn, &target->pid);
}

/* Root does not run what is in our memory: it gets a file of its own, as on any other target. */
static struct error *start_through_sudo(struct target *target, const char *uid,
                                        struct bytes collector)
{
    struct shell shell;
    shell_init(&shell, target);
    SCOPED(sudo) struct sudo sudo = {0};
    TRY(sudo_prepare(&sudo, &shell, uid));
    TRY(spawn_launcher(&sudo, collector));
    TRY(sudo_enter(&sudo, NULL));
    return deploy_and_start_as_root(&sudo);
}

static struct error *start_collector(struct target *target)
{
    const struct embedded_collector *collector;
    SCOPED(heap) char *machine = host_machine();
    TRY(collector_choose(target->name, machine, sizeof(void *) == 8, &collector));
    SCOPED(heap) char *uid = user_id_text();
    if (sudo_is_wanted(target, uid))
        return start_through_sudo(target, uid, collector_bytes(collector));
    SCOPED(fd) int far = -1;
    TRY(socket_pair_make(&target->in_fd, &far));
    TRY(fd_duplicate(target->in_fd, &target->out_fd));
    SCOPED(heap) char *descriptor = xasprintf("%d", far);
    struct spawn spawn = {SPAWN_DEFAULTS, .executable = collector_bytes(collector),
                          .arguments = (char *[]){"sonde-collector", "serve", descriptor, NULL}};
    spawn.inherited_fd = far;
    return process_spawn(&spawn, &target->pid);
}

const struct transport local_transport = {
    .scheme = "local",
    .syntax = "local",
    .parse = parse,
    .start_collector = start_collector,
};
