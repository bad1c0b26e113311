/* This machine: the collector runs from memory, and the program inherits our descriptors. */
#include "os/process.h"
#include "target/collectors.h"
#include "target/transport.h"

static struct error *parse(struct target *target, const char *rest)
{
    target->name = xstrdup("this machine");
    return rest ? error_new("this machine needs no address") : NULL;
}

static struct error *start_collector(struct target *target)
{
    const struct embedded_collector *collector;
    SCOPED(heap) char *machine = host_machine();
    TRY(collector_choose(target->name, machine, sizeof(void *) == 8, &collector));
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
