#include "os/user.h"

#include "base/digest.h"
#include "os/file.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

char *user_id_text(void)
{
    return xasprintf("%u", geteuid());
}

char *user_home(void)
{
    const char *home = getenv("HOME");
    const struct passwd *account = home && *home ? NULL : getpwuid(geteuid());
    return xstrdup(account ? account->pw_dir : home ? home : "");
}

static bool is_private_directory(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & 077);
}

char *user_path(enum user_place place, const char *name)
{
    static const struct {
        const char *variable, *in_home;
    } places[] = {
        [PLACE_CACHE] = {"XDG_CACHE_HOME", ".cache"},
        [PLACE_CONFIG] = {"XDG_CONFIG_HOME", ".config"},
        [PLACE_STATE] = {"XDG_STATE_HOME", ".local/state"},
    };
    const char *base = getenv(places[place].variable);
    if (base && *base == '/')
        return xasprintf("%s/sonde/%s", base, name);
    SCOPED(heap) char *home = user_home();
    return xasprintf("%s/%s/sonde/%s", home, places[place].in_home, name);
}

struct error *user_runtime_directory(char **out)
{
    /* Not XDG_RUNTIME_DIR or TMPDIR: a hot key, cron and ssh each see other values. */
    SCOPED(heap) char *path = xasprintf("/tmp/sonde-%u", geteuid());
    if (!directory_make_new(path) && !is_private_directory(path)) {
        free(path);
        path = user_path(PLACE_STATE, "run");
        TRY(directory_make_all(path));
    }
    if (!is_private_directory(path))
        return error_new("%s is not a private directory of yours; remove it", path);
    *out = TAKE(path);
    return NULL;
}

struct error *user_cache_directory(const char *name, char **out)
{
    SCOPED(heap) char *path = user_path(PLACE_CACHE, name);
    if (succeeded(directory_make_all(path)) && file_is_writable(path)) {
        *out = TAKE(path);
        return NULL;
    }
    SCOPED(heap) char *runtime = NULL;
    TRY_WHILE(user_runtime_directory(&runtime), "cannot write the cache %s (set XDG_CACHE_HOME)",
              path);
    SCOPED(heap) char *fallback = xasprintf("%s/cache/%s", runtime, name);
    TRY(directory_make_all(fallback));
    *out = TAKE(fallback);
    return NULL;
}

struct error *user_cache_advise(struct error *error)
{
    return error_advise_on_space(error, "make room, or set XDG_CACHE_HOME to a larger disk");
}

char *user_seal(const char *text)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    SCOPED(heap) char *machine = file_read_text("/etc/machine-id");
    /* Images for containers often have no machine id; the root's birth tells them apart too. */
    struct statx root = {0};
    statx(0, "/", 0, STATX_BTIME, &root);
    SCOPED(heap)
    char *secret = machine && *machine ? xstrdup(machine)
                                       : xasprintf("%s %lld %u", host, root.stx_btime.tv_sec,
                                                   root.stx_btime.tv_nsec);
    SCOPED(heap)
    char *sealed = xasprintf("sonde\n%zu\n%s\n%u\n%s", strlen(text), text, geteuid(), secret);
    return sha256_hex(bytes_of_text(sealed));
}
