#include "os/browser.h"

#include "os/file.h"
#include "os/process.h"
#include "os/user.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *browser_open(const char *url, char **file)
{
    const char *chosen = getenv("BROWSER");
    if (!(chosen && *chosen) && !getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY"))
        return error_new("there is no display here");
    SCOPED(heap) char *directory = NULL;
    TRY(user_cache_directory("gui", &directory));
    SCOPED(heap)
    char *page =
        xasprintf("<!doctype html><meta charset=utf-8><title>Sonde</title><meta http-equiv=refresh "
                  "content=\"0;url=%s\"><a href=\"%s\">Open Sonde</a>\n",
                  url, url);
    *file = xasprintf("%s/open-%d.html", directory, (int)getpid());
    SCOPED(draft) struct draft draft = {0};
    TRY(draft_open(&draft, directory));
    if (fchmod(draft.fd, 0600) != 0)
        return error_errno("cannot make %s private", draft.path);
    TRY(draft_write(&draft, bytes_of_text(page)));
    TRY(draft_commit(&draft, *file));
    SCOPED(fd) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    char *arguments[] = {(char *)(chosen && *chosen ? chosen : "xdg-open"), *file, NULL};
    int pid;
    return process_spawn(&(struct spawn){arguments, .standard = {nothing, nothing, nothing},
                                         .inherited_fd = -1, .leaves_terminal = true},
                         &pid);
}
