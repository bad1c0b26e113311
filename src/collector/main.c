#include "base/digest.h"
#include "base/io.h"
#include "base/text.h"
#include "base/version.h"
#include "collector/launcher.h"
#include "collector/record.h"
#include "collector/registers.h"
#include "collector/serve.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* The host reuses a collector only if this is the hash of the one that it would send. */
static int identify(const char *own_path)
{
    SCOPED(buffer) struct buffer self = {0};
    SCOPED(error) struct error *error = file_read(own_path, &self);
    if (error) {
        fprintf(stderr, "sonde-collector: %s\n", error->message);
        return 1;
    }
    SCOPED(heap) char *hash = sha256_hex(buffer_bytes(&self));
    puts(hash);
    return 0;
}

static bool parse_fds(char **words, int fds[3])
{
    for (int i = 0; i < 3; i++) {
        uint64_t fd;
        if (!text_to_u64(words[i], &fd) || fd > INT32_MAX)
            return false;
        fds[i] = (int)fd;
    }
    return true;
}

static int serve_login(const char *launcher_name, uint64_t uid)
{
    SCOPED(login) struct login login = {.launcher = -1};
    SCOPED(error) struct error *error = login_join(&login, launcher_name, uid);
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error || !succeeded(serve(STDIN_FILENO, STDOUT_FILENO, &login));
}

int main(int count, char **arguments)
{
    const char *action = count > 1 ? arguments[1] : "";
    uint64_t fd;
    if (count == 2 && text_equal(action, "version")) {
        printf("sonde-collector " SONDE_VERSION " (%s)\n", native_arch()->name);
        return 0;
    }
    if (text_equal(action, "record"))
        return record_main(arguments + 2);
    if (count == 2 && text_equal(action, "identify"))
        return identify(arguments[0]);
    /* Errors have gone to the host, which prints them. */
    if (count == 2 && text_equal(action, "serve"))
        return !succeeded(serve(STDIN_FILENO, STDOUT_FILENO, NULL));
    if (count == 3 && text_equal(action, "serve") && text_to_u64(arguments[2], &fd) &&
        fcntl((int)fd, F_SETFD, FD_CLOEXEC) == 0)
        return !succeeded(serve((int)fd, (int)fd, NULL));
    int standard[3];
    if (count > 6 && text_equal(action, "launch") && parse_fds(arguments + 3, standard))
        return launcher_run(arguments[2], standard, arguments + 6);
    uint64_t uid;
    if (count == 4 && text_equal(action, "serve-login") && text_to_u64(arguments[3], &uid))
        return serve_login(arguments[2], uid);
    fputs("sonde-collector is started by 'sonde collect', or records into a file by itself.\n"
          "Usage: sonde-collector record [OPTIONS] -o FILE [-- PROGRAM [ARGS...]]\n"
          "       sonde-collector record --help\n"
          "       sonde-collector version | identify | serve [DESCRIPTOR]\n",
          stderr);
    return 2;
}
