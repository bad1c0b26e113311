#include "image/debuginfod.h"

#include "os/lock.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

/* The part of elfutils/debuginfod.h that we call. */
typedef int find_file(void *client, const unsigned char *id, int size, char **path);
typedef int find_source(void *client, const unsigned char *id, int size, const char *name,
                        char **path);

struct debuginfod {
    void *library, *client;
    struct lock lock; /* a client serves one thread at a time */
};

struct debuginfod *debuginfod_open(void)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || !urls[strspn(urls, " ")])
        return NULL;
    struct debuginfod *servers = xcalloc(1, sizeof *servers);
    servers->library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    void *(*begin)(void) = servers->library ? dlsym(servers->library, "debuginfod_begin") : NULL;
    servers->client = begin ? begin() : NULL;
    return servers;
}

void debuginfod_close(struct debuginfod *servers)
{
    void (*end)(void *) =
        servers && servers->client ? dlsym(servers->library, "debuginfod_end") : NULL;
    if (end)
        end(servers->client);
    free(servers);
}

struct error *debuginfod_fetch(struct debuginfod *servers, enum debuginfod_kind kind,
                               const struct identity *build_id, const char *source_path,
                               char **path)
{
    static const char *const names[] = {[DEBUGINFOD_DEBUG] = "debuginfod_find_debuginfo",
                                        [DEBUGINFOD_EXECUTABLE] = "debuginfod_find_executable",
                                        [DEBUGINFOD_SOURCE] = "debuginfod_find_source"};
    void *find = servers->client ? dlsym(servers->library, names[kind]) : NULL;
    if (!find)
        return error_new("not asked: libdebuginfod is not installed");
    HOLD(&servers->lock);
    int fd = kind == DEBUGINFOD_SOURCE
                 ? ((find_source *)find)(servers->client, build_id->data, build_id->size,
                                         source_path, path)
                 : ((find_file *)find)(servers->client, build_id->data, build_id->size, path);
    if (fd < 0)
        return fd == -ENOENT ? error_new("not found") : error_new("no answer: %s", strerror(-fd));
    close(fd);
    return NULL;
}
