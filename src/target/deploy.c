#include "target/deploy.h"

#include "base/version.h"
#include "os/random.h"
#include "target/chmod.h"
#include "target/collectors.h"
#include "target/places.h"
#include "target/survey.h"

#include <inttypes.h>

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
    const char *uid;
    struct survey survey;
    const struct embedded_collector *collector;
    struct buffer script; /* what goes before the next command */
    string_list refusals; /* "directory: why not" */
    place_list places;
    char *stale; /* describes a collector of another build that could not be replaced */
    bool is_installed, was_inert;
};

static void deployment_cleanup(struct deployment *deployment)
{
    survey_cleanup(&deployment->survey);
    buffer_cleanup(&deployment->script);
    string_list_cleanup(&deployment->refusals);
    place_list_cleanup(&deployment->places);
    free(deployment->stale);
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

static struct error *note_success(struct deployment *deployment, const struct place *place,
                                  const char *directory)
{
    struct target *target = deployment->shell->target;
    SCOPED(heap) char *path = xasprintf("%s/.sonde-collector-%s", directory, deployment->uid);
    free(target->collector_path);
    target->collector_path = target_quote(bytes_of_text(path));
    if (place->is_in_memory)
        target_notify(target, "%s is in memory, so the collector will be gone after a reboot",
                      target->collector_path);
    return target->is_installing && place->kind == PLACE_CHOSEN ? places_remember(target, directory)
                                                                : NULL;
}

static void note_refusal(struct deployment *deployment, const struct place *place,
                         const char *directory, const char *verdict)
{
    SCOPED(heap) char *refusal = xasprintf("%s: %s", directory, verdict);
    string_list_take(&deployment->refusals, target_quote(bytes_of_text(refusal)));
    if (place->found_version && !deployment->stale)
        deployment->stale = xasprintf("the collector there is version %s (%s)",
                                      place->found_version, *vector_last(&deployment->refusals));
}

static void add_preparation(struct deployment *deployment, const struct place *place)
{
    bool is_installing = deployment->shell->target->is_installing;
    bool is_made = place->kind == PLACE_CHOSEN || (place->kind == PLACE_LASTING && is_installing);
    const char *word = place->shell_word;
    if (deployment->is_for_sudo)
        buffer_printf(&deployment->script, "sonde_prepare_for_root %s %s", word,
                      is_made ? "yes" : "''");
    /* Not as a chosen one, which may be open to others: no later run would trust the file. */
    else if (is_made && is_installing)
        buffer_printf(&deployment->script, "(umask 077; mkdir%s %s); sonde_prepare %s ''",
                      place->kind == PLACE_CHOSEN ? " -p" : "", word, word);
    else
        buffer_printf(&deployment->script, "sonde_prepare %s %s", word, is_made ? "yes" : "''");
}

static struct error *try_place(struct deployment *deployment, const struct place *place)
{
    struct target *target = deployment->shell->target;
    SCOPED(heap) char *directory = NULL, *written = NULL;
    add_preparation(deployment, place);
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
    if (!deployment->is_installed) {
        /* Another kind of device's directory is not worth a mention. */
        if (place->kind != PLACE_TRANSPORT || !text_equal(verdict, "missing"))
            note_refusal(deployment, place, directory, verdict);
        return NULL;
    }
    text_replace(&target->replaced_version, written ? place->found_version : NULL);
    return note_success(deployment, place, directory);
}

static struct error *try_places(struct deployment *deployment, bool are_in_memory)
{
    bool is_installing = deployment->shell->target->is_installing;
    FOR_EACH (place, &deployment->places)
        if (!deployment->is_installed && place->is_in_memory == are_in_memory &&
            (place->kind != PLACE_LASTING || place->found_version || is_installing))
            TRY(try_place(deployment, place));
    return NULL;
}

/* It comes last because uploads go beside the collector. */
static struct error *try_packaged(struct deployment *deployment)
{
    SCOPED(heap) char *description = NULL;
    TRY(places_find_packaged(deployment->shell, &deployment->is_installed, &description));
    if (!deployment->is_installed && !deployment->stale)
        deployment->stale = TAKE(description);
    return NULL;
}

static struct error *no_place(const struct deployment *deployment)
{
    const char *name = deployment->shell->target->name;
    if (deployment->was_inert)
        return error_new("the %s collector does not run on %s; check that its kernel runs such "
                         "programs, and that the connection does not alter bytes",
                         deployment->collector->arch, name);
    SCOPED(heap) char *refusals = string_list_join(&deployment->refusals, ", ");
    if (deployment->stale)
        return error_new("on %s, %s, but this sonde needs its own build of " SONDE_VERSION
                         " and no directory takes that (%s); update it from this sonde's target "
                         "package, or name a writable directory with --target-install-dir",
                         name, deployment->stale, refusals);
    return error_new("no directory on %s takes the collector (%s); name one that is writable%s and "
                     "not noexec with --target-install-dir",
                     name, refusals, deployment->is_for_sudo ? " only by root" : "");
}

static void announce_detour(const struct deployment *deployment)
{
    const struct target *target = deployment->shell->target;
    if (deployment->stale)
        target_notify(target,
                      "on %s, %s and cannot be replaced by this sonde's build of " SONDE_VERSION
                      ", which is in another directory; make it writable and run 'sonde target "
                      "install'",
                      target->name, deployment->stale);
    /* The chosen directory is the first to be tried. */
    else if (target->options.install_directory && deployment->refusals.count &&
             !deployment->precedes_sudo)
        target_notify(target,
                      "--target-install-dir cannot be used (%s); the collector is in "
                      "another directory",
                      deployment->refusals.items[0]);
}

static struct error *install(struct deployment *deployment, const char *uid)
{
    const struct target *target = deployment->shell->target;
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
    deployment->uid = uid;
    SCOPED(heap) char *nothing = NULL;
    TRY(run_script(deployment, &nothing));
    TRY(places_survey(deployment->shell, &deployment->places));
    TRY(try_places(deployment, false));
    TRY(try_places(deployment, true));
    if (!deployment->is_installed && !target->is_installing)
        TRY(try_packaged(deployment));
    if (!deployment->is_installed)
        return no_place(deployment);
    announce_detour(deployment);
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
