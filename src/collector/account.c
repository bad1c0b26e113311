#include "collector/account.h"

#include "base/io.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PASSWD_NAME, PASSWD_UID = 2, PASSWD_GID, PASSWD_HOME = 5, PASSWD_SHELL, PASSWD_FIELDS };
enum { GROUP_GID = 2, GROUP_MEMBERS, GROUP_FIELDS };

/* What a command prints. Root runs it, so nothing of the login's environment has a say. */
static char *ask_system(const char *command, const char *user)
{
    SCOPED(buffer) struct buffer answer = {0};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return buffer_take_text(&answer);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        SCOPED(heap) char *script = xasprintf("%s -- \"$1\" </dev/null 2>/dev/null", command);
        execve("/bin/sh", (char *[]){"sh", "-c", script, "sh", (char *)user, NULL},
               (char *[]){"PATH=/usr/bin:/bin:/usr/sbin:/sbin", NULL});
        _exit(127);
    }
    close(ends[1]);
    while (fd_read_some(ends[0], &answer, 4096) > 0)
        continue;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return buffer_take_text(&answer);
}

/* Splits the next line that has enough fields, in place. */
static bool next_entry(char **rest, char **fields, size_t count)
{
    while (*rest) {
        char *line = strsep(rest, "\n");
        for (size_t i = 0; i < count; i++)
            fields[i] = strsep(&line, ":");
        if (fields[count - 1])
            return true;
    }
    return false;
}

/* To the kernel, the highest number means "leave it as it is". */
static bool parse_id(const char *text, uint32_t *id)
{
    uint64_t number = 0;
    bool is_valid = text_to_u64(text, &number) && number < UINT32_MAX;
    *id = (uint32_t)number;
    return is_valid;
}

/* Takes the text, which may be NULL. */
static bool find_in(char *passwd, size_t key, const char *user, struct account *account)
{
    SCOPED(heap) char *owned = passwd;
    char *fields[PASSWD_FIELDS];
    for (char *rest = owned; next_entry(&rest, fields, PASSWD_FIELDS);) {
        if (!text_equal(fields[key], user) || !parse_id(fields[PASSWD_UID], &account->uid) ||
            !parse_id(fields[PASSWD_GID], &account->gid))
            continue;
        account->name = xstrdup(fields[PASSWD_NAME]);
        account->home = xstrdup(*fields[PASSWD_HOME] ? fields[PASSWD_HOME] : "/");
        account->shell = xstrdup(*fields[PASSWD_SHELL] ? fields[PASSWD_SHELL] : "/bin/sh");
        return true;
    }
    return false;
}

static void add_group(struct account *account, const char *number)
{
    uint32_t gid;
    if (parse_id(number, &gid) && gid != account->gid)
        vector_push(&account->groups, gid);
}

static void find_groups(struct account *account)
{
    SCOPED(heap) char *answer = ask_system("id -G", account->name);
    SCOPED(string_list) string_list numbers = {0};
    string_list_split(&numbers, answer, " \n");
    vector_push(&account->groups, account->gid);
    FOR_EACH (number, &numbers)
        add_group(account, *number);
    SCOPED(heap) char *table = numbers.count ? NULL : file_read_text("/etc/group");
    char *fields[GROUP_FIELDS];
    for (char *rest = table; next_entry(&rest, fields, GROUP_FIELDS);) {
        SCOPED(string_list) string_list members = {0};
        string_list_split(&members, fields[GROUP_MEMBERS], ",");
        if (string_list_has(&members, account->name))
            add_group(account, fields[GROUP_GID]);
    }
}

struct error *account_find(const char *user, struct account *account)
{
    static const size_t keys[] = {PASSWD_NAME, PASSWD_UID};
    FOR_EACH_IN_ARRAY (key, keys) {
        if (find_in(file_read_text("/etc/passwd"), *key, user, account) ||
            find_in(ask_system("getent passwd", user), *key, user, account)) {
            find_groups(account);
            return NULL;
        }
    }
    return error_new("there is no user '%s'; give --run-as the name or number of an account", user);
}

bool account_become(const struct account *account)
{
    /* These lead to the login's own files and session. */
    static const char *const personal[] = {
        "XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME",          "XDG_DATA_HOME",
        "XDG_STATE_HOME",  "SSH_AUTH_SOCK",  "DBUS_SESSION_BUS_ADDRESS", "MAIL"};
    FOR_EACH_IN_ARRAY (name, personal)
        unsetenv(*name);
    setenv("USER", account->name, true);
    setenv("LOGNAME", account->name, true);
    setenv("HOME", account->home, true);
    setenv("SHELL", account->shell, true);
    return setgroups(account->groups.count, account->groups.items) == 0 &&
           setgid(account->gid) == 0 && setuid(account->uid) == 0;
}

void account_cleanup(struct account *account)
{
    free(account->name);
    free(account->home);
    free(account->shell);
    vector_free(&account->groups);
}
