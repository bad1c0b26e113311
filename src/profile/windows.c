#include "profile/windows.h"

#include "base/text.h"

#include <ctype.h>

const char *module_pe_identity(const struct profile_module *module)
{
    return text_starts_with(module->identity, "pe-") ? module->identity + strlen("pe-") : NULL;
}

bool path_is_windows(const char *path)
{
    return *path != '/' && (strchr(path, '\\') || (isalpha((uint8_t)*path) && path[1] == ':'));
}

static char *folded(const char *path)
{
    char *copy = xstrdup(path);
    for (char *at = copy; *at; at++)
        *at = (char)(*at == '\\' ? '/' : tolower((uint8_t)*at));
    return copy;
}

bool windows_path_ends_with(const char *path, const char *tail)
{
    SCOPED(heap) char *whole = folded(path), *end = folded(tail);
    if (!text_ends_with(whole, end))
        return false;
    size_t start = strlen(whole) - strlen(end);
    return !start || whole[start - 1] == '/';
}

bool windows_path_is_system(const char *path)
{
    static const char *const folders[] = {"/windows/system32/", "/windows/syswow64/",
                                          "/windows/winsxs/", "/systemroot/"};
    if (!path_is_windows(path))
        return false;
    SCOPED(heap) char *whole = folded(path);
    FOR_EACH_IN_ARRAY (folder, folders)
        if (strstr(whole, *folder))
            return true;
    return false;
}
