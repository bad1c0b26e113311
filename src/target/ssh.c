/* The user's own ssh, so that their keys, agent, configuration and jump hosts all apply. */
#include "os/process.h"
#include "target/command_words.h"
#include "target/deploy.h"
#include "target/transport.h"

#include <ctype.h>

/* ssh may put a name into a ProxyCommand, which a shell then reads. */
static struct error *check_name(const char *name, const char *what, const char *punctuation)
{
    if (!*name)
        return error_new("its %s is empty", what);
    if (*name == '-')
        return error_new("its %s starts with '-'", what);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at < 0x80 && !isalnum(*at) && !strchr(punctuation, *at))
            return error_new("its %s has a character that no %s name has", what, what);
    return NULL;
}

static struct error *parse_port(struct target *target, const char *text)
{
    uint64_t port;
    if (strchr(text, ':'))
        return error_new("an IPv6 address needs brackets, as in ssh:[::1]");
    if (!text_to_u64(text, &port) || !port || port > UINT16_MAX)
        return error_new("'%s' is no port number", text);
    target->port = xstrdup(text);
    return NULL;
}

static struct error *parse(struct target *target, const char *rest)
{
    if (!rest)
        return error_new("it has no host");
    const char *at_sign = strrchr(rest, '@'), *host = at_sign ? at_sign + 1 : rest;
    if (at_sign) {
        target->user = xstrndup(rest, (size_t)(at_sign - rest));
        TRY(check_name(target->user, "user", "._-+@\\$"));
    }
    bool has_brackets = *host == '[';
    host += has_brackets;
    const char *end = host + strcspn(host, has_brackets ? "]" : ":");
    target->host = xstrndup(host, (size_t)(end - host));
    target->name = xstrdup(target->host);
    if (has_brackets && (*end++ != ']' || (*end && *end != ':')))
        return error_new("its brackets must enclose the whole host");
    if (*end)
        TRY(parse_port(target, end + 1));
    return check_name(target->host, "host", "._-+:%/");
}

struct error *ssh_login_command(const struct target *target, string_list *command)
{
    const char *option = target->options.ssh_command, *variable = getenv("SONDE_SSH");
    const char *text = option ? option : variable && *variable ? variable : "ssh";
    TRY_WHILE(command_words_split(text, command), "cannot use %s",
              option ? "--ssh-command" : "SONDE_SSH");
    if (target->user) {
        string_list_add(command, "-l");
        string_list_add(command, target->user);
    }
    if (target->port) {
        string_list_add(command, "-p");
        string_list_add(command, target->port);
    }
    return NULL;
}

static struct error *shell_command(const struct target *target, string_list *command)
{
    /* For ssh alone: in our own environment they would reach a profiled program. */
    if (target->options.askpass && target->may_prompt) {
        string_list_split(command, "env SSH_ASKPASS_REQUIRE=force", " ");
        string_list_take(command, xasprintf("SSH_ASKPASS=%s", target->options.askpass));
    }
    size_t first = command->count;
    TRY(ssh_login_command(target, command));
    SCOPED(heap) char *program = process_find_command(command->items[first]);
    if (!program)
        return error_new("cannot run %s: no such program; install an OpenSSH client, or name one "
                         "with --ssh-command",
                         command->items[first]);
    /* No terminal and no escape character, which would both alter binary data. */
    string_list_split(command, "-T -e none -o ConnectTimeout=15", " ");
    if (!target->may_prompt)
        string_list_split(command, "-o BatchMode=yes", " ");
    if (target->uses_only_keys)
        string_list_split(command, "-S none", " ");
    string_list_add(command, "--");
    string_list_add(command, target->host);
    /* One plain word means the same to every login shell. */
    string_list_add(command, "sh");
    return NULL;
}

enum login_fault { KEY_CHANGED, KEY_UNKNOWN, LOGIN_REFUSED, UNREACHABLE, BAD_COMMAND };

/* OpenSSH does not translate its messages. A cause comes before the failures that follow from it.
 */
static const struct symptom {
    const char *text;
    enum login_fault fault;
} symptoms[] = {
    {"REMOTE HOST IDENTIFICATION HAS CHANGED", KEY_CHANGED},
    {"Host key verification failed", KEY_UNKNOWN},
    {"Permission denied (", LOGIN_REFUSED},
    {"Too many authentication failures", LOGIN_REFUSED},
    {"Could not resolve hostname", UNREACHABLE},
    {"connect to host", UNREACHABLE},
    {"open failed", UNREACHABLE},
    {"Unable to negotiate", UNREACHABLE},
    {"timed out", UNREACHABLE},
    {"kex_exchange_identification", UNREACHABLE},
    {"Bad configuration option", BAD_COMMAND},
    {"Can't open user config file", BAD_COMMAND},
    {"unknown option", BAD_COMMAND},
};

static struct error *explain_fault(const struct target *target, enum login_fault fault,
                                   const char *line)
{
    SCOPED(string_list) string_list command = {0};
    TRY(ssh_login_command(target, &command));
    string_list_add(&command, target->host);
    SCOPED(heap) char *login = string_list_quote(&command);
    const char *name = target->name;
    switch (fault) {
    case KEY_CHANGED:
        return error_new("the host key of %s, or of a jump host, has changed; if you know why, "
                         "remove the old one as this command advises: %s",
                         name, login);
    case KEY_UNKNOWN:
        return error_new("the host key of %s, or of a jump host, is not known; check and accept "
                         "it by logging in once from a terminal: %s",
                         name, login);
    case LOGIN_REFUSED:
        return error_new("cannot log in to %s: no key was accepted%s (%s); install your key with "
                         "'sonde target authorize' or ssh-copy-id, or unlock it with ssh-add",
                         name, target->may_prompt ? "" : ", and no terminal can ask for a password",
                         line);
    case UNREACHABLE:
        return error_new("cannot reach %s (%s); check its address, its network and its ssh server",
                         name, line);
    default:
        return error_new("ssh rejects its settings (%s); try them with: %s", line, login);
    }
}

static struct error *explain_login(const struct target *target, const string_list *lines)
{
    FOR_EACH_IN_ARRAY (symptom, symptoms)
        FOR_EACH (line, lines)
            if (strstr(*line, symptom->text))
                return explain_fault(target, symptom->fault, *line);
    return NULL;
}

const struct transport ssh_transport = {
    .scheme = "ssh",
    .syntax = "ssh:[USER@]HOST[:PORT]",
    .is_remote = true,
    .parse = parse,
    .start_collector = deploy_and_start,
    .shell_command = shell_command,
    /* BatchMode does not reach the ssh that ProxyJump starts. */
    .unattended_setting = "SSH_ASKPASS_REQUIRE=never",
    .explain_login = explain_login,
};
