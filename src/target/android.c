/* The user's own adb. `adb shell -T` passes bytes unchanged, and keeps errors apart. */
#include "target/bridge.h"
#include "target/deploy.h"
#include "target/transport.h"

#include <ctype.h>
#include <inttypes.h>

#define CONNECT "plug it in and turn on USB debugging, or run 'adb connect HOST'"
#define RECONNECT "wait until it has booted, or run 'adb reconnect offline'"

static const struct bridge_symptom symptoms[] = {
    {"no devices", "no device is connected", CONNECT},
    {"more than one", "several devices are connected",
     "choose one with -t android:SERIAL or ANDROID_SERIAL"},
    {"' not found", "no device has that serial", "check it, or " CONNECT},
    {"device unauthorized", "it has not authorized this computer",
     "unlock it and accept the dialog 'Allow USB debugging?'"},
    {"still authorizing", "it has not yet authorized this computer",
     "unlock it and accept the dialog 'Allow USB debugging?'"},
    {"device offline", "it is offline", RECONNECT},
    {"still connecting", "it is offline", RECONNECT},
    {"insufficient permissions", "this user may not open its USB port",
     "install udev rules for it and join the group plugdev"},
    {"only supports allocating a pty", "its adbd has no shell without a terminal",
     "Sonde needs Android 7 or later"},
    {0},
};

static const struct bridge adb = {
    .program = "adb",
    .device = "Android",
    .package = "the package adb or the SDK's platform tools",
    .sdk_variable = "ANDROID_HOME",
    .sdk_in_home = "Android/Sdk",
    .path_in_sdk = "platform-tools",
    .symptoms = symptoms,
};

/* The first belongs to the user `shell`, so root passes on to the second. */
static const char *const directories[] = {"/data/local/tmp", "/data/local", NULL};
/* run-as starts in the app's own directory, from which SELinux lets it execute files. */
static const char *const app_directories[] = {"\"$PWD\"", NULL};

static struct error *parse(struct target *target, const char *rest)
{
    target->own_directories = directories;
    return bridge_parse(&adb, target, rest && *rest ? rest : getenv("ANDROID_SERIAL"));
}

static struct error *shell_command(const struct target *target, string_list *command)
{
    TRY(bridge_command(&adb, target, command));
    string_list_split(command, "-T -e none sh", " ");
    return NULL;
}

static struct error *explain_login(const struct target *target, const string_list *lines)
{
    return bridge_explain(&adb, target, lines);
}

static bool could_be_package(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._", *at))
            return false;
    return isalpha((unsigned char)*name) && strchr(name, '.');
}

/* An app's process is called PACKAGE or PACKAGE:PART. *package stays NULL for any other name. */
static struct error *package_to_attach_to(struct shell *shell, char **package)
{
    const struct target_options *options = &shell->target->options;
    SCOPED(heap) char *name = NULL;
    uint64_t pid;
    if (options->process_name) {
        name = xstrdup(options->process_name);
    } else if (options->process_id && text_to_u64(options->process_id, &pid)) {
        SCOPED(heap)
        char *command =
            xasprintf("(read -r -d '' name </proc/%" PRIu64 "/cmdline; echo \"$name\")", pid);
        TRY(shell_run(shell, command, &name));
    } else {
        return NULL;
    }
    name[strcspn(name, ":\n")] = 0;
    *package = could_be_package(name) ? TAKE(name) : NULL;
    return NULL;
}

/* Only root and an app's own user may look into it, and run-as gives the latter. */
static struct error *become_app(struct shell *shell)
{
    struct target *target = shell->target;
    SCOPED(heap) char *package = NULL, *uid = NULL, *said = NULL;
    TRY(package_to_attach_to(shell, &package));
    if (!package || target->options.sudo_command)
        return NULL;
    TRY(shell_user_id(shell, &uid));
    if (text_equal(uid, "0"))
        return NULL;
    SCOPED(heap)
    char *trial = xasprintf("! command -v run-as >/dev/null || run-as %s echo yes 2>&1", package);
    TRY(shell_run(shell, trial, &said));
    /* Native services have dotted names too. */
    if (!*said || strstr(said, "unknown"))
        return NULL;
    SCOPED(heap) char *reason = target_quote(bytes_of_text(said));
    if (!text_equal(said, "yes"))
        return error_new("cannot look into the app %s on %s (%s); build it with "
                         "android:debuggable=\"true\", or run 'adb root' first",
                         package, target->name, reason);
    target->own_directories = app_directories;
    SCOPED(heap) char *command = xasprintf("run-as %s sh", package);
    return shell_become(shell, command);
}

const struct transport android_transport = {
    .scheme = "android",
    .syntax = "android:[SERIAL]",
    .is_remote = true,
    .parse = parse,
    .start_collector = deploy_and_start,
    .shell_command = shell_command,
    .settle_shell = become_app,
    .explain_login = explain_login,
};
