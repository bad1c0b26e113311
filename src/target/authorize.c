#include "target/authorize.h"

#include "target/identity.h"
#include "target/shell.h"
#include "target/transport.h"

/*
 * Both servers read ~/.ssh/authorized_keys, and ignore it if others can write to it or to a
 * directory above. OpenWrt's dropbear has another file for root. A key that is listed already may
 * carry restrictions, which a second line would undo.
 */
static const char script[] =
    "( umask 077; file=$HOME/.ssh/authorized_keys\n"
    "  [ -O /etc/dropbear ] && [ -f /etc/openwrt_release ] && file=/etc/dropbear/authorized_keys\n"
    "  echo \"$file\"\n"
    "  [ -d \"${file%/*}\" ] || mkdir \"${file%/*}\"\n"
    "  verdict=added line=\n"
    "  if [ -e \"$file\" ]; then\n"
    "    while IFS= read -r line; ended=$?; case $line in\n"
    "      '#'*) ;; *\"$sonde_key\"*) verdict=listed; esac; [ $ended = 0 ]; do :; done <\"$file\"\n"
    "  fi\n"
    "  [ $verdict = listed ] || { [ -z \"$line\" ] || echo; printf '%s\\n' \"$sonde_line\"; } "
    ">>\"$file\" ||\n"
    "    verdict=unwritable\n"
    "  chmod go-w \"${file%/*}\" \"$file\"; restorecon \"${file%/*}\" \"$file\" >/dev/null\n"
    "  echo $verdict\n"
    "  case $(ls -ld \"$HOME/.\") in d????w*|d???????w*) echo open; esac )";

/* A new connection, which may use only keys. */
static struct error *try_login(const struct target *model)
{
    SCOPED(target) struct target *target = NULL;
    SCOPED(heap) char *uid = NULL;
    struct shell shell;
    TRY(target_new(&model->options, &target));
    target->uses_only_keys = true;
    TRY(shell_open(&shell, target));
    TRY(shell_user_id(&shell, &uid));
    target_disconnect(target, NS_PER_SECOND);
    return NULL;
}

struct outcome {
    char *file;
    bool is_added, was_listed, is_home_open;
};

static void outcome_cleanup(struct outcome *outcome)
{
    free(outcome->file);
}

static struct error *run_script(struct shell *shell, const struct ssh_identity *identity,
                                struct outcome *outcome)
{
    SCOPED(buffer) struct buffer commands = {0};
    SCOPED(heap) char *output = NULL;
    buffer_print(&commands, "sonde_key=");
    text_shell_quote(&commands, identity->key);
    buffer_print(&commands, " sonde_line=");
    text_shell_quote(&commands, identity->line);
    buffer_printf(&commands, "\n%s", script);
    TRY(shell_run(shell, buffer_text(&commands), &output));
    *outcome = (struct outcome){
        .file = target_quote((struct bytes){(const uint8_t *)output, strcspn(output, "\n")}),
        .is_added = strstr(output, "\nadded"),
        .was_listed = strstr(output, "\nlisted"),
        .is_home_open = text_ends_with(output, "\nopen"),
    };
    return NULL;
}

static struct error *explain_failure(const struct target *target,
                                     const struct ssh_identity *identity,
                                     const struct outcome *outcome)
{
    const char *remedy = "unlock it with ssh-add if it has a passphrase, and check that the server "
                         "allows keys of its type and reads that file";
    if (outcome->is_home_open)
        remedy =
            "the server may distrust a home that others can write to; there, run: chmod go-w ~";
    return error_new("%s is in %s on %s, but a login with it still fails; %s", identity->name,
                     outcome->file, target->name, remedy);
}

struct error *target_authorize(struct target *target)
{
    if (target->transport != &ssh_transport)
        return error_usage("only an ssh login needs authorizing; write -t %s",
                           ssh_transport.syntax);
    if (succeeded(try_login(target))) {
        target_notify(target, "%s needs no password already; nothing was changed", target->name);
        return NULL;
    }
    /* First, so that no key is made for a target that cannot be reached. */
    struct shell shell;
    SCOPED(heap) char *uid = NULL;
    TRY(shell_open(&shell, target));
    TRY(shell_user_id(&shell, &uid));
    SCOPED(ssh_identity) struct ssh_identity identity = {0};
    SCOPED(outcome) struct outcome outcome = {0};
    TRY(ssh_identity_choose(target, &identity));
    TRY(run_script(&shell, &identity, &outcome));
    target_disconnect(target, NS_PER_SECOND);
    if (!outcome.is_added && !outcome.was_listed)
        return error_new("cannot write %s on %s; make it writable for a moment, or build %s into "
                         "the target's image",
                         outcome.file, target->name, identity.name);
    if (!succeeded(try_login(target)))
        return explain_failure(target, &identity, &outcome);
    target_notify(target, "%s %s %s on %s, which now needs no password", identity.name,
                  outcome.is_added ? "was added to" : "is now accepted from", outcome.file,
                  target->name);
    return NULL;
}
