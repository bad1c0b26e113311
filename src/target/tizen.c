/*
 * The user's own sdb. It forwards input only to an interactive shell, which always has a terminal,
 * and it hangs up when "~." follows a newline in that input.
 */
#include "target/bridge.h"
#include "target/deploy.h"
#include "target/transport.h"

#define CONNECT "plug it in and turn on debugging, or run 'sdb connect HOST'"

static const struct bridge_symptom symptoms[] = {
    {"more than one", "several devices are connected", "choose one with -t tizen:SERIAL"},
    {"not found", "no such device is connected", CONNECT},
    {"unauthorized", "it has not authorized this computer", "accept the dialog on its screen"},
    {" locked", "it is locked", "unlock its screen"},
    {" offline", "it is offline", "wait until it has booted, or connect it again"},
    {0},
};

static const struct bridge sdb = {
    .program = "sdb",
    .device = "Tizen",
    .package = "Tizen Studio",
    .sdk_variable = "TIZEN_SDK",
    .sdk_in_home = "tizen-studio",
    .path_in_sdk = "tools",
    .symptoms = symptoms,
};

static const char *const directories[] = {"/home/owner/share/tmp/sdk_tools", NULL};

static struct error *parse(struct target *target, const char *rest)
{
    target->own_directories = directories;
    return bridge_parse(&sdb, target, rest);
}

static struct error *shell_command(const struct target *target, string_list *command)
{
    return bridge_command(&sdb, target, command);
}

static struct error *explain_login(const struct target *target, const string_list *lines)
{
    return bridge_explain(&sdb, target, lines);
}

/* A terminal has one output, so sudo's prompts and refusals could not be told from the data. */
static struct error *settle_shell(struct shell *shell)
{
    SCOPED(heap) char *uid = NULL;
    TRY(shell_tame_terminal(shell));
    TRY(shell_user_id(shell, &uid));
    return sudo_is_wanted(shell->target, uid)
               ? error_new("--sudo does not work through sdb; run 'sdb root on' instead")
               : NULL;
}

const struct transport tizen_transport = {
    .scheme = "tizen",
    .syntax = "tizen:[SERIAL]",
    .is_remote = true,
    .obeys_tildes = true,
    .parse = parse,
    .start_collector = deploy_and_start,
    .shell_command = shell_command,
    .settle_shell = settle_shell,
    .explain_login = explain_login,
};
