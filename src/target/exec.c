/* Any command that runs its arguments on the target, such as `docker exec -i web`. */
#include "os/process.h"
#include "target/command_words.h"
#include "target/deploy.h"
#include "target/transport.h"

static struct error *parse(struct target *target, const char *rest)
{
    SCOPED(string_list) string_list words = {0};
    TRY(command_words_split(rest ? rest : "", &words));
    target->host = xstrdup(rest);
    SCOPED(heap) char *printable = target_quote(bytes_of_text(rest));
    target->name = xasprintf("'%s'", printable);
    return NULL;
}

static struct error *shell_command(const struct target *target, string_list *command)
{
    TRY(command_words_split(target->host, command));
    SCOPED(heap) char *program = process_find_command(command->items[0]);
    if (!program)
        return error_new("cannot run %s: no such program; exec: takes a command on this machine, "
                         "such as 'exec:docker exec -i web'",
                         command->items[0]);
    string_list_add(command, "sh");
    return NULL;
}

static struct error *explain_login(const struct target *target, const string_list *lines)
{
    /* A shell that is given no input ends at once, and in silence. */
    if (!lines->count)
        return error_new("%s ended before a shell answered; it must pass on its input, as 'docker "
                         "exec' and 'kubectl exec' do only with -i",
                         target->name);
    FOR_EACH (line, lines)
        if (strcasestr(*line, "not a tty") || strstr(*line, "Unable to use a TTY"))
            return error_new("%s wants a terminal (%s); drop its -t", target->name, *line);
    return error_new("%s ended before a shell answered (%s); check that it runs 'sh' when that is "
                     "put after it",
                     target->name, *vector_last(lines));
}

const struct transport exec_transport = {
    .scheme = "exec",
    .syntax = "exec:COMMAND",
    .is_remote = true,
    .parse = parse,
    .start_collector = deploy_and_start,
    .shell_command = shell_command,
    .explain_login = explain_login,
};
