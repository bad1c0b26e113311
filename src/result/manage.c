#include "result/manage.h"

#include "os/file.h"

#include <errno.h>
#include <stdio.h>

static struct error *check_idle(const struct result *result)
{
    return result_is_running(result)
               ? error_new("%s is still being collected; end it with 'sonde command stop'",
                           result->directory)
               : NULL;
}

struct error *result_rename(const struct result *result, const char *path)
{
    SCOPED(fd) int lock = path_lock(result->directory, true);
    TRY(check_idle(result));
    if (path_rename_new(result->directory, path))
        return NULL;
    if (errno == EEXIST)
        return error_new("%s already exists, and Sonde never overwrites; choose another name",
                         path);
    return error_errno("cannot rename %s to %s", result->directory, path);
}

static struct error *remove_entry(const struct result *result, const char *name)
{
    SCOPED(heap) char *path = result_path(result, name);
    return remove(path) == 0 || errno == ENOENT ? NULL : error_errno("cannot delete %s", path);
}

struct error *result_delete(const struct result *result, bool *is_gone)
{
    SCOPED(fd) int lock = path_lock(result->directory, true);
    TRY(check_idle(result));
    SCOPED(heap) char *modules = result_path(result, MODULES_NAME);
    tree_remove(modules);
    drafts_remove(result->directory);
    /* The manifest goes last, so that what a failure leaves can still be found and deleted. */
    TRY(remove_entry(result, PROFILE_NAME));
    TRY(remove_entry(result, CAPTURE_NAME));
    TRY(remove_entry(result, MANIFEST_NAME));
    *is_gone = remove(result->directory) == 0;
    return NULL;
}
