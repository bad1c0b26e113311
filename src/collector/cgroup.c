#include "collector/cgroup.h"

#include "base/io.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define HEX_DIGITS "0123456789abcdef"

struct hierarchies {
    string_list mount_points;
    const char *for_perf;
    bool is_version_1;
};

static void hierarchies_cleanup(struct hierarchies *hierarchies)
{
    string_list_cleanup(&hierarchies->mount_points);
}

/* The table of mounts writes a space as \040. */
static char *unescape(const char *text)
{
    char *plain = xstrdup(text), *end = plain;
    while (*text) {
        bool is_escape = *text == '\\' && strspn(text + 1, "01234567") >= 3;
        *end++ = (char)(is_escape ? (text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0')
                                  : *text);
        text += is_escape ? 4 : 1;
    }
    *end = 0;
    return plain;
}

/* The perf_event controller is in version 2 unless a version 1 mount has taken it. */
static void find_hierarchies(struct hierarchies *found)
{
    enum { POINT_FIELD = 1, TYPE_FIELD, OPTIONS_FIELD };
    SCOPED(heap) char *text = file_read_text("/proc/self/mounts");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        SCOPED(string_list) string_list fields = {0};
        string_list_split(&fields, line, " ");
        if (fields.count <= OPTIONS_FIELD || !text_starts_with(fields.items[TYPE_FIELD], "cgroup"))
            continue;
        string_list_take(&found->mount_points, unescape(fields.items[POINT_FIELD]));
        bool is_version_1 = text_equal(fields.items[TYPE_FIELD], "cgroup");
        if (is_version_1 ? !found->is_version_1 && strstr(fields.items[OPTIONS_FIELD], "perf_event")
                         : !found->for_perf) {
            found->for_perf = *vector_last(&found->mount_points);
            found->is_version_1 = is_version_1;
        }
    }
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool names_unit(const char *entry, const char *wanted)
{
    static const char *const suffixes[] = {"", ".service", ".scope", ".slice"};
    if (!text_starts_with(entry, wanted))
        return false;
    FOR_EACH_IN_ARRAY (suffix, suffixes)
        if (text_equal(entry + strlen(wanted), *suffix))
            return true;
    return false;
}

/* ID, docker-ID.scope, cri-containerd-ID.scope and so on, but not the container's monitor. */
static bool names_container(const char *entry, const char *wanted)
{
    enum { ID_LENGTH = 64, SHORTEST_PREFIX = 4 };
    const char *id = entry;
    for (const char *at = entry; *at; at++)
        if (*at == '-' || *at == ':')
            id = at + 1;
    return strspn(id, HEX_DIGITS) == ID_LENGTH && strlen(wanted) >= SHORTEST_PREFIX &&
           text_starts_with(id, wanted) && !strstr(entry, "conmon-");
}

/* Adds paths within the hierarchy. What lies inside a match belongs to it. */
static void search(const char *root, const char *wanted, string_list *matches)
{
    SCOPED(string_list) string_list pending = {0};
    string_list_add(&pending, "");
    for (size_t next = 0; next < pending.count; next++) {
        SCOPED(heap) char *directory = xasprintf("%s%s", root, pending.items[next]);
        DIR *listing = opendir(directory);
        if (!listing)
            continue;
        for (const struct dirent *entry; (entry = readdir(listing));) {
            const char *name = entry->d_name;
            if (entry->d_type != DT_DIR || text_equal(name, ".") || text_equal(name, ".."))
                continue;
            bool is_match = names_unit(name, wanted) || names_container(name, wanted);
            string_list_take(is_match ? matches : &pending,
                             xasprintf("%s/%s", pending.items[next], name));
        }
        closedir(listing);
    }
    vector_sort(matches, text_compare);
}

/* A directory of any hierarchy stands for the one with the same path in ours. */
static char *path_in_hierarchy(const struct hierarchies *hierarchies, const char *wanted)
{
    SCOPED(heap) char *real = *wanted == '/' ? realpath(wanted, NULL) : NULL;
    const char *path = real ? real : wanted, *inner = wanted;
    FOR_EACH (point, &hierarchies->mount_points)
        if (path_is_within(path, *point))
            inner = path + strlen(*point);
    SCOPED(heap) char *absolute = xasprintf("/%s", inner);
    return path_normalize(absolute);
}

static void find_matches(const struct hierarchies *hierarchies, const char *root,
                         const char *wanted, string_list *matches)
{
    if (!strchr(wanted, '/')) {
        search(root, wanted, matches);
        return;
    }
    SCOPED(heap) char *name = path_in_hierarchy(hierarchies, wanted);
    SCOPED(heap) char *directory = xasprintf("%s%s", root, name);
    if (is_directory(directory))
        string_list_add(matches, name);
}

static struct error *explain_absence(const struct hierarchies *hierarchies, const char *wanted)
{
    FOR_EACH (point, &hierarchies->mount_points) {
        SCOPED(string_list) string_list matches = {0};
        find_matches(hierarchies, *point, wanted, &matches);
        if (matches.count)
            return error_new("cgroup %s is in %s, but only those in %s can be sampled; put its "
                             "processes into one there, or attach with --target-pid",
                             matches.items[0], *point, hierarchies->for_perf);
    }
    return error_new("there is no cgroup, running unit or container '%s' in %s; start it first, or "
                     "take its path from /proc/PID/cgroup",
                     wanted, hierarchies->for_perf);
}

struct error *cgroup_find(const char *wanted, struct cgroup *out)
{
    SCOPED(hierarchies) struct hierarchies hierarchies = {0};
    find_hierarchies(&hierarchies);
    if (!hierarchies.for_perf)
        return error_new("no cgroup hierarchy with perf events is mounted; as root, run: mount -t "
                         "cgroup2 none /sys/fs/cgroup");
    SCOPED(string_list) string_list matches = {0};
    find_matches(&hierarchies, hierarchies.for_perf, wanted, &matches);
    if (!matches.count)
        return explain_absence(&hierarchies, wanted);
    if (matches.count > 1) {
        SCOPED(heap) char *list = string_list_join(&matches, ", ");
        return error_new("%zu cgroups match '%s'; give one's path: %s", matches.count, wanted,
                         list);
    }
    out->name = xstrdup(matches.items[0]);
    out->directory = xasprintf("%s%s", hierarchies.for_perf, out->name);
    return NULL;
}

/* While the old directory is held open, no new one can have its inode number. */
bool cgroup_reopen(const struct cgroup *cgroup, int *fd)
{
    struct stat held, named;
    SCOPED(fd) int opened = open(cgroup->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0 || fstat(opened, &named) != 0 ||
        (*fd >= 0 && fstat(*fd, &held) == 0 && held.st_ino == named.st_ino))
        return false;
    fd_cleanup(fd);
    *fd = fd_take(&opened);
    return true;
}

void cgroup_cleanup(struct cgroup *cgroup)
{
    free(cgroup->directory);
    free(cgroup->name);
}
