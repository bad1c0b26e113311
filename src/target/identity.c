#include "target/identity.h"

#include "os/file.h"
#include "os/process.h"
#include "os/user.h"
#include "target/transport.h"

#define FILE_SETTING "identityfile "

/* What ssh would do for this host, as lines of "name value". */
static struct error *read_settings(const struct target *target, string_list *lines)
{
    SCOPED(string_list) string_list command = {0};
    SCOPED(buffer) struct buffer output = {0};
    TRY(ssh_login_command(target, &command));
    string_list_split(&command, "-G --", " ");
    string_list_add(&command, target->host);
    TRY_WHILE(process_output(command.items, &output), "cannot ask ssh for its keys (-G)");
    string_list_split(lines, buffer_text(&output), "\r\n");
    return NULL;
}

/* ssh prints a path before it has replaced its tokens. Of those, only the home is known here. */
static void list_files(const string_list *settings, string_list *files)
{
    SCOPED(heap) char *home = user_home();
    FOR_EACH (line, settings) {
        if (!text_starts_with(*line, FILE_SETTING))
            continue;
        const char *path = *line + strlen(FILE_SETTING);
        bool is_in_home = text_starts_with(path, "~/") || text_starts_with(path, "%d/");
        path = is_in_home ? strchr(path, '/') + 1 : path;
        if (!strpbrk(path, "%$") && *path != '~' && !text_equal(path, "none"))
            string_list_take(files, is_in_home ? path_join(home, path) : path_absolute(path));
    }
}

/* Takes the first line of the text, if that is a public key. */
static bool take_key(struct ssh_identity *identity, const char *name, const char *text)
{
    SCOPED(heap) char *line = xstrndup(text, strcspn(text, "\r\n"));
    SCOPED(string_list) string_list words = {0};
    string_list_split(&words, line, " \t");
    /* The encoding starts with the length of the type's name. */
    if (words.count < 2 || !text_starts_with(words.items[1], "AAAA"))
        return false;
    *identity =
        (struct ssh_identity){xasprintf("the key %s", name), TAKE(line), xstrdup(words.items[1])};
    return true;
}

static bool take_output(struct ssh_identity *identity, const char *name, char *const *command)
{
    SCOPED(buffer) struct buffer output = {0};
    return succeeded(process_output(command, &output)) &&
           take_key(identity, name, buffer_text(&output));
}

/* With an agent, the setting may name the public half. */
static bool take_file(struct ssh_identity *identity, char *path)
{
    SCOPED(heap)
    char *public_path = xasprintf("%s%s", path, text_ends_with(path, ".pub") ? "" : ".pub");
    SCOPED(heap) char *text = file_read_text(public_path);
    if (!file_is_regular(path))
        return false;
    return (text && take_key(identity, path, text)) ||
           take_output(identity, path, (char *[]){"ssh-keygen", "-y", "-f", path, NULL});
}

static char *place_for_new_key(const string_list *files)
{
    char *path = NULL;
    FOR_EACH (file, files)
        if (!file_exists(*file) && (!path || text_ends_with(*file, "/id_ed25519")))
            path = *file;
    return path;
}

static struct error *make_key(const struct target *target, const string_list *files,
                              struct ssh_identity *identity)
{
    char *path = place_for_new_key(files);
    if (!path)
        return error_new("none of the keys that ssh would offer to %s can be read; check "
                         "IdentityFile in ssh's settings",
                         target->name);
    SCOPED(heap) char *directory = path_directory(path);
    SCOPED(buffer) struct buffer output = {0};
    TRY(directory_make_all(directory));
    char *command[] = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path, NULL};
    TRY_WHILE(process_output(command, &output), "cannot make the key %s", path);
    target_notify(target, "ssh had no key, so %s was made; 'ssh-keygen -p' gives it a passphrase",
                  path);
    return take_file(identity, path) ? NULL : error_new("cannot read the new key %s", path);
}

struct error *ssh_identity_choose(const struct target *target, struct ssh_identity *identity)
{
    SCOPED(string_list) string_list settings = {0}, files = {0};
    TRY(read_settings(target, &settings));
    list_files(&settings, &files);
    bool offers_agents_keys = !string_list_has(&settings, "identitiesonly yes") &&
                              !string_list_has(&settings, "identityagent none");
    /* As ssh does. A key in the agent is also one that is unlocked. */
    if (offers_agents_keys &&
        take_output(identity, "in ssh-agent", (char *[]){"ssh-add", "-L", NULL}))
        return NULL;
    FOR_EACH (file, &files)
        if (take_file(identity, *file))
            return NULL;
    return make_key(target, &files, identity);
}

void ssh_identity_cleanup(struct ssh_identity *identity)
{
    free(identity->name);
    free(identity->line);
    free(identity->key);
}
