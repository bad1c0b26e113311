#include "result/project.h"

#include "base/digest.h"
#include "os/file.h"
#include "os/user.h"

/* The same words mean another program in another directory. */
static char *state_path(const char *kind)
{
    SCOPED(heap) char *here = path_resolve(".");
    SCOPED(heap) char *hash = sha256_hex(bytes_of_text(here ? here : ""));
    SCOPED(heap) char *name = xasprintf("projects/%s.%s", hash, kind);
    return user_path(PLACE_STATE, name);
}

bool project_is_approved(const char *settings)
{
    SCOPED(heap) char *path = state_path("approved"), *approved = file_read_text(path);
    SCOPED(heap) char *hash = sha256_hex(bytes_of_text(settings));
    return !*settings || (approved && text_equal(approved, hash));
}

struct error *project_approve(const char *settings)
{
    SCOPED(heap) char *path = state_path("approved"), *directory = path_directory(path);
    SCOPED(heap) char *hash = sha256_hex(bytes_of_text(settings));
    TRY(directory_make_all(directory));
    return file_replace(path, bytes_of_text(hash));
}

char *project_last_run_path(void)
{
    return state_path("ini");
}
