#include "target/sudo.h"

#include "os/terminal.h"
#include "target/command_words.h"

#define WRONG_PASSWORD "the password was not accepted; try again with the login's own password"
#define NOT_ALLOWED                                                                                \
    "this login may not run a shell as root; have that allowed in sudoers or doas.conf, or log "   \
    "in as root"
#define CANNOT_ASK                                                                                 \
    "it wants a password, and cannot ask for one; use a terminal and plain --sudo, or allow this " \
    "login without a password (NOPASSWD, nopass)"

/* The messages of sudo, sudo-rs and doas. A cause comes before what follows from it. */
static const struct symptom {
    const char *text, *explanation;
} symptoms[] = {
    {": no such program", "it is not installed; install it, name another command with "
                          "--sudo=COMMAND, or log in as root"},
    {"must have a tty", "it requires a terminal of its own; put 'Defaults:USER !requiretty' in "
                        "sudoers, or log in as root"},
    {"not in the sudoers file", NOT_ALLOWED},
    {"is not allowed to", NOT_ALLOWED},
    {"may not run sudo", NOT_ALLOWED},
    {"I'm afraid I can't do that", NOT_ALLOWED},
    {"doas: Operation not permitted", NOT_ALLOWED},
    {"incorrect password", WRONG_PASSWORD},
    {"password is required", CANNOT_ASK},
    {"terminal is required", CANNOT_ASK},
    {"tty is required", CANNOT_ASK},
    {"uthentication required", CANNOT_ASK},
    {"authentication is required", CANNOT_ASK},
    {"Authentication failed", "the password was wrong, or it had no terminal to ask on; try again, "
                              "or allow this login without a password (nopass)"},
};

bool sudo_is_wanted(const struct target *target, const char *login_uid)
{
    const char *command = target->options.sudo_command;
    return command && !(text_equal(command, DEFAULT_SUDO_COMMAND) && text_equal(login_uid, "0"));
}

static struct error *refusal(const struct sudo *sudo, const char *why)
{
    return error_new("%s gives no root on %s: %s", sudo->name, sudo->shell->target->name, why);
}

static bool has_own_way_to_ask(const string_list *words)
{
    static const char *const flags[] = {"-A", "--askpass", "-n", "--non-interactive"};
    FOR_EACH_IN_ARRAY (flag, flags)
        if (string_list_has(words, *flag))
            return true;
    return false;
}

/* A prompt that gets no answer would count as a failed attempt, so there is none then. */
static void add_prompt_options(struct sudo *sudo)
{
    if (!sudo->shell->target->options.ask_secret && !terminal_can_prompt()) {
        string_list_add(&sudo->command, "-n");
        return;
    }
    sudo->prompt = xasprintf("sonde-password-%s", sudo->shell->nonce);
    string_list_split(&sudo->command, "-S -p", " ");
    string_list_add(&sudo->command, sudo->prompt);
}

struct error *sudo_prepare(struct sudo *sudo, struct shell *shell, const char *login_uid)
{
    *sudo = (struct sudo){.shell = shell,
                          .login_uid = xstrdup(login_uid),
                          .socket_name = xasprintf("sonde-launcher-%s", shell->nonce)};
    SCOPED(string_list) string_list words = {0};
    TRY_WHILE(command_words_split(shell->target->options.sudo_command, &words),
              "cannot use --sudo");
    sudo->name = target_quote(bytes_of_text(shell->target->options.sudo_command));
    bool needs_options = !has_own_way_to_ask(&words);
    FOR_EACH (word, &words) {
        const char *name = path_base_name(*word);
        string_list_add(&sudo->command, *word);
        if (needs_options && (text_equal(name, "sudo") || text_equal(name, "sudo-rs"))) {
            add_prompt_options(sudo);
            needs_options = false;
        }
    }
    string_list_split(&sudo->command, "sh -c", " ");
    string_list_take(&sudo->command, shell_gate_script(shell));
    return NULL;
}

static char *ask_password(const struct target *target)
{
    SCOPED(heap)
    char *prompt = xasprintf("[sudo] password%s%s on %s: ", target->user ? " for " : "",
                             target->user ? target->user : "", target->name);
    const struct target_options *options = &target->options;
    return options->ask_secret ? options->ask_secret(options->secret_context, prompt)
                               : terminal_ask_secret(prompt);
}

static struct error *answer_prompt(void *context)
{
    struct sudo *sudo = context;
    struct target *target = sudo->shell->target;
    struct buffer *said = &target->diagnostics;
    if (!sudo->prompt || !said->size ||
        !memmem(said->data, said->size, sudo->prompt, strlen(sudo->prompt)))
        return NULL;
    said->size = 0;
    if (sudo->has_sent_password)
        return refusal(sudo, WRONG_PASSWORD);
    SCOPED(heap) char *password = ask_password(target);
    if (!password)
        return refusal(sudo, "no password was given");
    /* A link that has broken meanwhile is noticed by the next read. */
    fd_write_all(target->out_fd, (struct bytes){(uint8_t *)password, strcspn(password, "\r\n")});
    fd_write_all(target->out_fd, bytes_of_text("\n"));
    secret_erase(password);
    sudo->has_sent_password = true;
    return NULL;
}

static struct error *explain_exit(const struct sudo *sudo)
{
    char *said = text_trim(buffer_text(&sudo->shell->target->diagnostics));
    FOR_EACH_IN_ARRAY (symptom, symptoms)
        if (strstr(said, symptom->text))
            return refusal(sudo, symptom->explanation);
    const char *last_line = strrchr(said, '\n') ? strrchr(said, '\n') + 1 : said;
    SCOPED(heap) char *words = target_quote(bytes_of_text(*said ? last_line : "no message"));
    SCOPED(heap)
    char *why = xasprintf("it ended (%s); check that '%s sh -c id' works there", words, sudo->name);
    return refusal(sudo, why);
}

struct error *sudo_enter(struct sudo *sudo, const char *launch)
{
    struct target *target = sudo->shell->target;
    /* Our own prompt needs neither the unlimited wait nor the relay of what sudo prints. */
    target->may_prompt &= !sudo->prompt;
    SCOPED(error) struct error *error = shell_pass_gate(sudo->shell, launch, answer_prompt, sudo);
    if (error)
        return target->pid ? TAKE(error) : explain_exit(sudo);
    SCOPED(heap) char *uid = NULL;
    TRY(shell_user_id(sudo->shell, &uid));
    return text_equal(uid, "0") ? NULL
                                : refusal(sudo, "it runs its command as another user; give --sudo "
                                                "one that becomes root");
}

void sudo_cleanup(struct sudo *sudo)
{
    free(sudo->login_uid);
    free(sudo->socket_name);
    string_list_cleanup(&sudo->command);
    free(sudo->name);
    free(sudo->prompt);
}
