#include "collector/cgroup.h"

#include "base/io.h"
#include "collector/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define HEX_DIGITS "0123456789abcdef"

/* The root cgroup of each mount. */
typedef VECTOR(struct cgroup) hierarchy_list;

static void hierarchy_list_cleanup(hierarchy_list *hierarchies)
{
    FOR_EACH (root, hierarchies)
        cgroup_cleanup(root);
    vector_free(hierarchies);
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

static bool has_option(const char *options, const char *option)
{
    SCOPED(string_list) string_list list = {0};
    string_list_split(&list, options, ",");
    return string_list_has(&list, option);
}

/* The one with the perf_event controller comes first: version 2, unless version 1 has taken it. */
static void find_hierarchies(hierarchy_list *found)
{
    enum { POINT_FIELD = 1, TYPE_FIELD, OPTIONS_FIELD };
    SCOPED(heap) char *text = file_read_text("/proc/self/mounts");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        SCOPED(string_list) string_list fields = {0};
        string_list_split(&fields, line, " ");
        if (fields.count <= OPTIONS_FIELD || !text_starts_with(fields.items[TYPE_FIELD], "cgroup"))
            continue;
        struct cgroup root = {.directory = unescape(fields.items[POINT_FIELD])};
        if (text_equal(fields.items[TYPE_FIELD], "cgroup"))
            root.mount_options = xstrdup(fields.items[OPTIONS_FIELD]);
        root.has_perf_controller = root.mount_options
                                       ? has_option(root.mount_options, "perf_event")
                                       : !found->count || !found->items[0].has_perf_controller;
        size_t place = root.has_perf_controller ? 0 : found->count;
        if (root.has_perf_controller && found->count)
            found->items[0].has_perf_controller = false;
        vector_splice(found, place, 0, 1);
        found->items[place] = root;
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

static void find_matches(const char *root, const char *wanted, string_list *matches)
{
    if (!strchr(wanted, '/')) {
        search(root, wanted, matches);
        return;
    }
    SCOPED(heap) char *real = *wanted == '/' ? procfs_real_path(wanted) : NULL;
    SCOPED(heap)
    char *absolute =
        xasprintf("/%s", real && path_is_within(real, root) ? real + strlen(root) : wanted);
    SCOPED(heap) char *name = path_normalize(absolute);
    SCOPED(heap) char *directory = xasprintf("%s%s", root, name);
    if (is_directory(directory))
        string_list_add(matches, name);
}

struct error *cgroup_find(const char *wanted, struct cgroup *out)
{
    SCOPED(hierarchy_list) hierarchy_list hierarchies = {0};
    find_hierarchies(&hierarchies);
    if (!hierarchies.count)
        return error_new(
            "no cgroups are mounted; as root, run: mount -t cgroup2 none /sys/fs/cgroup");
    FOR_EACH (root, &hierarchies) {
        SCOPED(string_list) string_list matches = {0};
        find_matches(root->directory, wanted, &matches);
        SCOPED(heap) char *list = string_list_join(&matches, ", ");
        if (matches.count > 1)
            return error_new("%zu cgroups match '%s'; give one's path: %s", matches.count, wanted,
                             list);
        if (matches.count) {
            *out =
                (struct cgroup){.directory = xasprintf("%s%s", root->directory, matches.items[0]),
                                .name = xstrdup(matches.items[0]),
                                .mount_options = TAKE(root->mount_options),
                                .has_perf_controller = root->has_perf_controller};
            return NULL;
        }
    }
    return error_new("there is no cgroup, running unit or container '%s'; start it first, or take "
                     "its path from /proc/PID/cgroup",
                     wanted);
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

/* A line for each hierarchy: "id:controllers:path", with no controllers for version 2. */
enum membership cgroup_membership(const struct cgroup *cgroup, uint32_t pid)
{
    SCOPED(heap) char *path = xasprintf("/proc/%u/cgroup", pid);
    SCOPED(heap) char *text = file_read_text(path);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        const char *first = strsep(&controllers, ",");
        if (line && (cgroup->mount_options ? has_option(cgroup->mount_options, first) : !*first) &&
            path_is_within(line, cgroup->name))
            return MEMBERSHIP_INSIDE;
    }
    /* Version 1 shows an exiting process in the root. */
    return text && procfs_task_is_alive(pid) ? MEMBERSHIP_OUTSIDE : MEMBERSHIP_UNKNOWN;
}

void cgroup_cleanup(struct cgroup *cgroup)
{
    free(cgroup->mount_options);
    free(cgroup->directory);
    free(cgroup->name);
}
