#include "cli/actions.h"
#include "cli/console.h"
#include "cli/gui_project.h"
#include "cli/reading.h"
#include "os/browser.h"
#include "os/file.h"
#include "os/heap.h"
#include "os/terminal.h"
#include "result/project.h"
#include "server/server.h"

#include <ctype.h>
#include <unistd.h>

static struct error *enter_project(const char *path)
{
    SCOPED(heap)
    char *directory =
        text_equal(path_base_name(path), PROJECT_NAME) ? path_directory(path) : xstrdup(path);
    if (!file_is_directory(directory))
        return error_new("%s is no result and no directory%s", path,
                         file_exists(path) ? "; 'sonde import' makes a result from a file" : "");
    return chdir(directory) == 0 ? NULL : error_errno("cannot enter %s", directory);
}

/* Adds to the address's fragment the result to open, if the word names one. */
static struct error *choose_start(const struct settings *settings, struct buffer *fragment)
{
    if (!settings->operands.count)
        return NULL;
    SCOPED(heap)
    char *path = result_named(settings, settings->operands.items[0]),
         *manifest = path_join(path, MANIFEST_NAME);
    if (!file_exists(manifest) && !text_equal(path_base_name(path), MANIFEST_NAME))
        return enter_project(path);
    SCOPED(result) struct result *result = NULL;
    TRY(result_open(path, &result));
    buffer_print(fragment, "&result=");
    for (const uint8_t *at = (const uint8_t *)result->directory; *at; at++)
        buffer_printf(fragment, isalnum(*at) || strchr("/._-", *at) ? "%c" : "%%%02X", *at);
    return NULL;
}

struct error *run_gui(const struct settings *settings, int *status)
{
    heap_keep_freed_memory();
    (void)status;
    uint64_t port = 0;
    SCOPED(buffer) struct buffer fragment = {0};
    TRY(settings_expect_operands(settings, 1));
    TRY(settings_number(settings, OPTION_PORT, &port));
    if (port > UINT16_MAX)
        return error_usage("--port takes a number up to 65535");
    TRY(choose_start(settings, &fragment));
    interrupts_catch(true);
    SCOPED(server) struct server *server = NULL;
    TRY(server_start((unsigned)port, &gui_project_keeper, &server));
    SCOPED(heap)
    char *base = server_url(server), *url = xasprintf("%s%s", base, buffer_text(&fragment)),
         *opener = NULL;
    puts(url);
    fflush(stdout);
    SCOPED(error)
    struct error *unopened =
        settings_flag(settings, OPTION_BROWSER) ? browser_open(url, &opener) : NULL;
    if (unopened)
        complain("%s; open the address in a browser, through 'ssh -L' from another machine",
                 unopened->message);
    if (!settings_flag(settings, OPTION_QUIET))
        complain("serving until Ctrl-C");
    while (!interrupt_count())
        sleep_ns(50 * NS_PER_MS);
    if (opener)
        tree_remove(opener);
    return NULL;
}
