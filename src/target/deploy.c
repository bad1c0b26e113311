#include "target/deploy.h"

#include "os/random.h"
#include "target/chmod.h"
#include "target/collectors.h"
#include "target/survey.h"

#include <inttypes.h>

/* As the shell reads them. */
static const char *const usual_directories[] = {
    "\"$TMPDIR\"", "/tmp", "/dev/shm", "/run", "/var/volatile", "/var/tmp", "\"$HOME\"",
};

/*
 * The variables have a prefix because the program inherits any that the login had exported. Only
 * builtins are essential. Without mv, the collector is written under its final name.
 */
static const char functions[] =
    "sonde_draft=\n"
    "sonde_discard() {\n"
    "    [ -z \"$sonde_draft\" ] || rm -f \"$sonde_draft\" || true >\"$sonde_draft\"\n"
    "    sonde_draft=\n"
    "}\n"
    "trap 'sonde_discard 2>/dev/null' EXIT; trap exit HUP PIPE TERM\n"
    /* Whether other users are unable to replace our files in the directory. */
    "sonde_is_guarded() {\n"
    "    [ -k \"$1\" ] && return\n"
    "    [ -O \"$1\" ] && case $(ls -ld \"$1/.\") in d???????w*) false; esac\n"
    "}\n"
    "sonde_is_ours() { [ ! -h \"$1\" ] && [ -f \"$1\" ] && [ -O \"$1\" ]; }\n"
    "sonde_is_right() {\n"
    "    sonde_is_ours \"$1\" && sonde_said=$(ulimit -c 0; \"$1\" identify) &&\n"
    "        [ \"$sonde_said\" = \"$sonde_hash\" ]\n"
    "}\n"
    "sonde_make_draft() {\n"
    "    if command -v mv >/dev/null; then set -- \"$sonde_file.$sonde_nonce\"\n"
    "    else set -- \"$sonde_file\"; fi\n"
    "    if sonde_is_ours \"$1\"; then true >\"$1\"\n"
    "    else (umask 077; set -C; true >\"$1\"); fi && sonde_is_ours \"$1\" && sonde_draft=$1\n"
    "}\n"
    /* Arguments: the directory, and whether the user chose it. A trial shows up noexec. */
    "sonde_prepare() {\n"
    "    case $1 in '') return;; /*) ;; *) set -- \"$PWD/$1\" \"$2\"; esac\n"
    "    sonde_file=$1/.sonde-collector-$sonde_uid\n"
    "    [ -z \"$2\" ] || (umask 077; mkdir -p \"$1\")\n"
    "    echo \"$1\"\n"
    "    if [ ! -d \"$1\" ]; then echo missing\n"
    "    elif sonde_is_guarded \"$1\" && sonde_is_right \"$sonde_file\"; then echo installed\n"
    "    elif [ -z \"$2\" ] && [ -w \"$1\" ] && ! sonde_is_guarded \"$1\"; then\n"
    "        echo open to other users\n"
    "    elif { [ -h \"$sonde_file\" ] || [ -e \"$sonde_file\" ]; } &&\n"
    "        ! sonde_is_ours \"$sonde_file\"; then echo the name is taken\n"
    "    elif ! sonde_make_draft; then echo not writable\n"
    "    elif ! sonde_chmod \"$sonde_draft\"; then echo cannot be made executable\n"
    "    elif ! echo exit >\"$sonde_draft\"; then echo full\n"
    "    elif ! \"$sonde_draft\"; then echo noexec\n"
    "    else echo ready; return; fi\n"
    "    sonde_discard\n"
    "}\n"
    /* Argument: the status of writing the draft. */
    "sonde_commit() {\n"
    "    if [ \"$1\" != 0 ]; then echo full\n"
    "    elif ! sonde_is_right \"$sonde_draft\"; then\n"
    "        if [ -n \"$sonde_said\" ]; then echo altered; else echo inert; fi\n"
    "    elif [ \"$sonde_draft\" = \"$sonde_file\" ] || mv -f \"$sonde_draft\" \"$sonde_file\" &&\n"
    "        sonde_is_right \"$sonde_file\"; then sonde_draft=; echo installed\n"
    "    else echo the name is taken; fi\n"
    "    sonde_discard\n"
    "}\n";

/*
 * Under sudo, only root may be able to change the file or any directory on the way to it. Links
 * are resolved first, and never followed again.
 */
static const char root_functions[] =
    "sonde_is_closed() { case $(ls -ld \"$1\") in ?????[!w]??[!w]*) ;; *) false; esac; }\n"
    "sonde_is_ours() {\n"
    "    [ ! -h \"$1\" ] && [ -f \"$1\" ] && [ -O \"$1\" ] && sonde_is_closed \"$1\"\n"
    "}\n"
    "sonde_is_guarded() {\n"
    "    [ \"$1\" = / ] || { set -- \"$1\" \"${1%/*}\"; sonde_is_guarded \"${2:-/}\"; } &&\n"
    "        [ ! -h \"$1\" ] && [ -O \"$1\" ] && { [ -k \"$1\" ] || sonde_is_closed \"$1\"; }\n"
    "}\n"
    /* Prints the directory's real path. It is made if the user chose it and its parent is safe. */
    "sonde_resolve() {\n"
    "    (cd -P \"$1\" && pwd -P) && return\n"
    "    [ -n \"$2\" ] && set -- \"$(sonde_resolve \"${1%/*}/.\")\" \"${1##*/}\" && [ -n \"$1\" ] "
    "&&\n"
    "        sonde_is_guarded \"$1\" && mkdir -m 755 \"${1%/}/$2\" && echo \"${1%/}/$2\"\n"
    "}\n"
    "sonde_prepare_for_root() {\n"
    "    case $1 in '') return;; /*) ;; *) set -- \"$PWD/$1\" \"$2\"; esac\n"
    "    if ! sonde_place=$(sonde_resolve \"${1%/}/\" || sonde_resolve \"${1%/}\" \"$2\"); then\n"
    "        printf '%s\\nmissing\\n' \"$1\"\n"
    "    elif sonde_is_guarded \"$sonde_place\"; then sonde_prepare \"$sonde_place\" ''\n"
    "    else printf '%s\\nopen to users other than root\\n' \"$1\"; fi\n"
    "}\n";

struct deployment {
    struct shell *shell;
    bool is_for_sudo;   /* in root's shell */
    bool precedes_sudo; /* in the login's */
    struct survey survey;
    const struct embedded_collector *collector;
    struct buffer script; /* what goes before the next command */
    string_list refusals; /* "directory: why not" */
    bool is_installed, was_inert;
};

static void deployment_cleanup(struct deployment *deployment)
{
    survey_cleanup(&deployment->survey);
    buffer_cleanup(&deployment->script);
    string_list_cleanup(&deployment->refusals);
}

static struct error *run_script(struct deployment *deployment, char **output)
{
    SCOPED(heap) char *script = buffer_take_text(&deployment->script);
    return shell_run(deployment->shell, script, output);
}

static struct error *write_collector(struct deployment *deployment, char **verdict)
{
    /* In a subshell, which a limit on file sizes may kill. */
    buffer_print(&deployment->script, "(");
    shell_print_bytes(&deployment->script, collector_bytes(deployment->collector));
    buffer_print(&deployment->script, ") >\"$sonde_draft\"; sonde_commit $?");
    return run_script(deployment, verdict);
}

static struct error *try_directory(struct deployment *deployment, const char *shell_word,
                                   bool is_chosen)
{
    SCOPED(heap) char *directory = NULL, *written = NULL;
    buffer_printf(&deployment->script, "sonde_prepare%s %s %s",
                  deployment->is_for_sudo ? "_for_root" : "", shell_word, is_chosen ? "yes" : "''");
    TRY(run_script(deployment, &directory));
    char *verdict = strrchr(directory, '\n');
    if (!verdict) /* an unset variable */
        return NULL;
    *verdict++ = 0;
    if (text_equal(verdict, "ready")) {
        TRY(write_collector(deployment, &written));
        verdict = written;
    }
    deployment->is_installed = text_equal(verdict, "installed");
    deployment->was_inert |= text_equal(verdict, "inert");
    if (text_equal(verdict, "altered"))
        return error_new("the connection to %s alters bytes: the collector arrived with a wrong "
                         "checksum; use one that passes data unchanged",
                         deployment->shell->target->name);
    SCOPED(heap) char *refusal = xasprintf("%s: %s", directory, verdict);
    if (!deployment->is_installed)
        string_list_take(&deployment->refusals, target_quote(bytes_of_text(refusal)));
    return NULL;
}

static struct error *try_chosen_directory(struct deployment *deployment, const char *directory)
{
    SCOPED(buffer) struct buffer word = {0};
    bool is_in_home = text_equal(directory, "~") || text_starts_with(directory, "~/");
    buffer_print(&word, is_in_home ? "\"$HOME\"" : "");
    text_shell_quote(&word, directory + is_in_home);
    return try_directory(deployment, buffer_text(&word), true);
}

static struct error *no_place(const struct deployment *deployment)
{
    const char *name = deployment->shell->target->name;
    if (deployment->was_inert)
        return error_new("the %s collector does not run on %s; check that its kernel runs such "
                         "programs, and that the connection does not alter bytes",
                         deployment->collector->arch, name);
    SCOPED(heap) char *refusals = string_list_join(&deployment->refusals, ", ");
    return error_new("no directory on %s takes the collector (%s); name one that is writable%s and "
                     "not noexec with --target-install-dir",
                     name, refusals, deployment->is_for_sudo ? " only by root" : "");
}

static struct error *install(struct deployment *deployment, const char *uid)
{
    const struct target *target = deployment->shell->target;
    const char *chosen = target->options.install_directory;
    TRY(survey_take(deployment->shell, &deployment->survey));
    TRY(collector_choose(target->name, deployment->survey.machine,
                         deployment->survey.has_64_bit_kernel, &deployment->collector));
    buffer_print(&deployment->script, "sonde_uid=");
    text_shell_quote(&deployment->script, uid);
    /* Not the shell's nonce, which other users can read in the arguments of sudo. */
    buffer_printf(&deployment->script, " sonde_hash=%s sonde_nonce=%016" PRIx64 "\n%s%s",
                  deployment->collector->sha256, random_u64(), functions,
                  deployment->is_for_sudo ? root_functions : "");
    chmod_define_function(&deployment->script, deployment->survey.shell_arch);
    if (chosen)
        TRY(try_chosen_directory(deployment, chosen));
    bool is_chosen_refused = deployment->refusals.count;
    FOR_EACH_IN_ARRAY (directory, usual_directories)
        if (!deployment->is_installed)
            TRY(try_directory(deployment, *directory, false));
    if (!deployment->is_installed)
        return no_place(deployment);
    if (is_chosen_refused && !deployment->precedes_sudo)
        target_notify(target,
                      "--target-install-dir cannot be used (%s); the collector is in "
                      "another directory",
                      deployment->refusals.items[0]);
    return NULL;
}

struct error *deploy_and_start_as_root(const struct sudo *sudo)
{
    SCOPED(deployment) struct deployment deployment = {sudo->shell, .is_for_sudo = true};
    TRY(install(&deployment, "0"));
    SCOPED(buffer) struct buffer command = {0};
    buffer_printf(&command, "\"$sonde_file\" serve-login %s ", sudo->socket_name);
    text_shell_quote(&command, sudo->login_uid);
    return shell_become(sudo->shell, buffer_text(&command));
}

static struct error *start_through_sudo(struct shell *shell, const char *uid)
{
    SCOPED(sudo) struct sudo sudo = {0};
    TRY(sudo_prepare(&sudo, shell, uid));
    SCOPED(heap) char *command = string_list_quote(&sudo.command);
    SCOPED(heap)
    char *launch = xasprintf("\"$sonde_file\" launch %s 0 1 2 %s", sudo.socket_name, command);
    TRY(sudo_enter(&sudo, launch));
    return deploy_and_start_as_root(&sudo);
}

struct error *deploy_and_start(struct target *target)
{
    struct shell shell;
    SCOPED(heap) char *uid = NULL;
    TRY(shell_open(&shell, target));
    TRY(shell_user_id(&shell, &uid));
    SCOPED(deployment)
    struct deployment deployment = {&shell, .precedes_sudo = sudo_is_wanted(target, uid)};
    TRY(install(&deployment, uid));
    return deployment.precedes_sudo ? start_through_sudo(&shell, uid)
                                    : shell_become(&shell, "\"$sonde_file\" serve");
}
