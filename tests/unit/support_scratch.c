#include "support_scratch.h"

#include <unistd.h>

int scratch_enter(void **state)
{
    const char *parent = getenv("TMPDIR");
    char *path = xasprintf("%s/sonde-test-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    *state = path;
    if (!mkdtemp(path) || chdir(path) != 0)
        return -1;
    SCOPED(heap) char *cache = path_join(path, ".cache");
    return setenv("XDG_CACHE_HOME", cache, true);
}

int scratch_leave(void **state)
{
    SCOPED(heap) char *path = *state;
    tree_remove(path);
    return chdir("/");
}

void write_text(const char *path, const char *text)
{
    assert_no_error(file_replace(path, bytes_of_text(text)));
}
