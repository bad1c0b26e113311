#include "collector/machine.h"

#include "base/io.h"
#include "collector/procfs.h"
#include "collector/registers.h"

#include <inttypes.h>
#include <sys/utsname.h>

/* Every epoch repeats the properties. */
enum { PROPERTY_LIMIT = 4096 };

static void put_number(struct encoder *encoder, const char *key, uint64_t number)
{
    SCOPED(heap) char *text = xasprintf("%" PRIu64, number);
    encoder_property(encoder, key, text);
}

/* Each architecture has its own words for it. */
char *machine_cpu_model(void)
{
    static const char *const keys[] = {"model name", "uarch", "isa"};
    SCOPED(heap) char *implementer = procfs_field("/proc/cpuinfo", "CPU implementer");
    SCOPED(heap) char *part = implementer ? procfs_field("/proc/cpuinfo", "CPU part") : NULL;
    if (part)
        return xasprintf("Arm, implementer %s, part %s", implementer, part);
    char *model = NULL;
    for (size_t i = 0; !model && i < COUNT_OF(keys); i++)
        model = procfs_field("/proc/cpuinfo", keys[i]);
    return model;
}

static char *describe_command(const struct request *request, const struct subject *subject)
{
    SCOPED(heap) char *program = string_list_quote(&request->arguments);
    char *command = subject->description ? xasprintf("%s%s%s", subject->description,
                                                     *program ? ", while running " : "", program)
                                         : TAKE(program);
    if (strlen(command) > PROPERTY_LIMIT)
        memcpy(command + PROPERTY_LIMIT - 3, "...", 4);
    return command;
}

void machine_describe(struct encoder *encoder, const struct request *request,
                      const struct subject *subject)
{
    struct utsname system = {0};
    uname(&system);
    SCOPED(vector) u32_vector cpus = {0};
    procfs_online_cpus(&cpus);
    SCOPED(heap) char *model = machine_cpu_model();
    SCOPED(heap) char *command = describe_command(request, subject);
    encoder_property(encoder, "analysis", request->analysis);
    encoder_property(encoder, "command", command);
    encoder_property(encoder, "arch", native_arch()->name);
    encoder_property(encoder, "kernel", system.release);
    encoder_property(encoder, "hostname", system.nodename);
    encoder_property(encoder, "cpu_model", model);
    if (request->cpu_mask)
        encoder_property(encoder, "cpu_mask", request->cpu_mask);
    if (request->event_config && strlen(request->event_config) <= PROPERTY_LIMIT)
        encoder_property(encoder, "event_config", request->event_config);
    put_number(encoder, "cpu_count", cpus.count);
    put_number(encoder, "start_time_ns", wall_clock_ns());
}
