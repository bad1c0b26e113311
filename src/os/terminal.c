#include "os/terminal.h"

#include "base/io.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { INTERRUPT_CHECK_MS = 100 };

static volatile sig_atomic_t interrupts;
static sigset_t ignored_at_start;
static const int changed_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGCHLD, SIGXFSZ};

bool terminal_is(int fd)
{
    return isatty(fd);
}

bool terminal_is_capable(int fd)
{
    const char *name = getenv("TERM");
    return isatty(fd) && !(name && text_equal(name, "dumb"));
}

size_t terminal_width(int fd)
{
    struct winsize size = {0};
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

bool terminal_can_prompt(void)
{
    SCOPED(fd) int tty = open("/dev/tty", O_RDWR | O_CLOEXEC);
    return tty >= 0 && (isatty(STDIN_FILENO) || isatty(STDERR_FILENO)) && terminal_may_read(tty);
}

bool terminal_may_read(int fd)
{
    pid_t foreground = tcgetpgrp(fd);
    return foreground < 0 || foreground == getpgrp();
}

/* A plain read would miss an interrupt that came just before it. */
static bool read_typed_byte(int tty, int interrupts_before, uint8_t *byte)
{
    while (interrupts == interrupts_before)
        if (poll(&(struct pollfd){.fd = tty, .events = POLLIN}, 1, INTERRUPT_CHECK_MS) > 0)
            return read(tty, byte, 1) == 1;
    return false;
}

char *terminal_ask_secret(const char *prompt)
{
    SCOPED(fd) int tty = terminal_can_prompt() ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    struct termios usual;
    if (tty < 0 || tcgetattr(tty, &usual) != 0)
        return NULL;
    int interrupts_before = interrupts;
    struct termios silent = usual;
    silent.c_lflag &= ~(tcflag_t)ECHO;
    tcsetattr(tty, TCSANOW, &silent);
    fd_write_all(tty, bytes_of_text(prompt));
    SCOPED(buffer) struct buffer secret = {0};
    uint8_t byte = 0;
    while (read_typed_byte(tty, interrupts_before, &byte) && byte != '\n')
        buffer_u8(&secret, byte);
    tcsetattr(tty, TCSANOW, &usual);
    fd_write_all(tty, bytes_of_text("\n"));
    return byte == '\n' ? buffer_take_text(&secret) : NULL;
}

void secret_erase(char *secret)
{
    explicit_bzero(secret, strlen(secret));
}

static void note_signal(int signal_number)
{
    if (signal_number != SIGPIPE && signal_number != SIGXFSZ)
        interrupts++;
}

void terminal_prepare(void)
{
    for (int standard = 0; standard < 3; standard++)
        if (fcntl(standard, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    FOR_EACH_IN_ARRAY (number, changed_signals) {
        struct sigaction old;
        if (sigaction(*number, NULL, &old) == 0 && old.sa_handler == SIG_IGN)
            sigaddset(&ignored_at_start, *number);
    }
    /* Ignored by our parent, it would hide our children's statuses. */
    signal(SIGCHLD, SIG_DFL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = note_signal}, NULL);
}

void signals_restore_for_child(void)
{
    FOR_EACH_IN_ARRAY (number, changed_signals)
        if (sigismember(&ignored_at_start, *number))
            signal(*number, SIG_IGN);
}

/* Caught rather than ignored, because a child would inherit being ignored. */
void interrupts_catch(bool are_caught)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    FOR_EACH_IN_ARRAY (number, numbers) {
        bool was_ignored = sigismember(&ignored_at_start, *number);
        /* A shell ignores INT for a background job, which a script may yet want to stop so. */
        bool is_caught = are_caught && !(was_ignored && *number == SIGHUP);
        struct sigaction action = {.sa_handler = is_caught     ? note_signal
                                                 : was_ignored ? SIG_IGN
                                                               : SIG_DFL};
        sigaction(*number, &action, NULL);
    }
}

int interrupt_count(void)
{
    return interrupts;
}
