#include "target/bridge.h"

#include "os/process.h"
#include "os/user.h"

struct error *bridge_parse(const struct bridge *bridge, struct target *target, const char *serial)
{
    bool has_serial = serial && *serial;
    target->name = has_serial ? target_quote(bytes_of_text(serial))
                              : xasprintf("the %s device", bridge->device);
    if (!has_serial)
        return NULL;
    target->host = xstrdup(serial);
    if (*serial == '-')
        return error_new("its serial starts with '-'");
    return text_equal(target->name, serial)
               ? NULL
               : error_new("its serial has a character that no serial has");
}

/* An SDK's installer does not put its tools on the PATH. */
static char *find_program(const struct bridge *bridge)
{
    char *program = process_find_command(bridge->program);
    if (program)
        return program;
    const char *variable = getenv(bridge->sdk_variable);
    SCOPED(heap) char *home = user_home();
    SCOPED(heap) char *sdk = variable ? xstrdup(variable) : path_join(home, bridge->sdk_in_home);
    SCOPED(heap) char *path = xasprintf("%s/%s/%s", sdk, bridge->path_in_sdk, bridge->program);
    return process_find_command(path);
}

static struct error *start_command(const struct bridge *bridge, string_list *command)
{
    char *program = find_program(bridge);
    if (!program)
        return error_new("cannot run %s: no such program; install %s, and put it on the PATH or "
                         "set %s",
                         bridge->program, bridge->package, bridge->sdk_variable);
    string_list_take(command, program);
    return NULL;
}

struct error *bridge_command(const struct bridge *bridge, const struct target *target,
                             string_list *command)
{
    TRY(start_command(bridge, command));
    if (target->host) {
        string_list_add(command, "-s");
        string_list_add(command, target->host);
    }
    string_list_add(command, "shell");
    return NULL;
}

/* A device's line, unlike the heading and the server's remarks, has a tab after its serial. */
static char *list_devices(const struct bridge *bridge)
{
    SCOPED(string_list) string_list command = {0}, lines = {0}, serials = {0};
    SCOPED(buffer) struct buffer output = {0};
    if (!succeeded(start_command(bridge, &command)))
        return xstrdup("");
    string_list_add(&command, "devices");
    error_free(process_output(command.items, &output));
    string_list_split(&lines, buffer_text(&output), "\r\n");
    FOR_EACH (line, &lines)
        if (strchr(*line, '\t'))
            string_list_take(
                &serials, target_quote(bytes_of_text(text_trim(strsep(&(char *){*line}, "\t")))));
    return string_list_join(&serials, ", ");
}

struct error *bridge_explain(const struct bridge *bridge, const struct target *target,
                             const string_list *lines)
{
    for (const struct bridge_symptom *symptom = bridge->symptoms; symptom->text; symptom++) {
        FOR_EACH (line, lines) {
            if (!strstr(*line, symptom->text))
                continue;
            SCOPED(heap) char *devices = list_devices(bridge);
            SCOPED(heap) char *list = xasprintf(" (%s lists %s)", bridge->program, devices);
            return error_new("cannot reach %s: %s%s; %s", target->name, symptom->problem,
                             *devices ? list : "", symptom->remedy);
        }
    }
    return NULL;
}
