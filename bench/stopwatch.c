/*
 * stopwatch [--linger] FILE COMMAND...: runs the command and writes what it cost to FILE, as JSON.
 *
 * With --linger the command gets no input or output. Once it has ended, a line goes to standard
 * output and the stopwatch stays until standard input closes, so that a profiler which launched it
 * can be looked at while it still runs.
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "stopwatch: cannot %s\n", what);
        exit(125);
    }
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    require(clock_gettime(clock, &now) == 0, "read a clock");
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds_in(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static pid_t start(char **command, bool is_silenced)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; is_silenced && fd <= STDOUT_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    pid_t pid;
    require(posix_spawnp(&pid, command[0], &actions, NULL, command, environ) == 0,
            "start the command");
    return pid;
}

int main(int count, char **arguments)
{
    bool lingers = count > 1 && strcmp(arguments[1], "--linger") == 0;
    require(count >= 3 + lingers, "run without a file and a command");
    /* What the command leaves running comes to us, and is counted too. */
    require(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "adopt orphans");

    double start_time = seconds_on(CLOCK_MONOTONIC);
    pid_t pid = start(arguments + 2 + lingers, lingers);
    siginfo_t end;
    require(waitid(P_PID, (id_t)pid, &end, WEXITED | WNOWAIT) == 0, "wait for the command");
    double elapsed = seconds_on(CLOCK_MONOTONIC) - start_time;

    /* Until it is reaped, a process's clock gives the time of its threads without its children's.
     */
    clockid_t clock;
    require(clock_getcpuclockid(pid, &clock) == 0, "find the command's clock");
    double own_cpu = seconds_on(clock);
    while (wait(NULL) > 0)
        continue;
    struct rusage tree;
    getrusage(RUSAGE_CHILDREN, &tree);

    FILE *file = fopen(arguments[1 + lingers], "w");
    require(file, "open the file");
    fprintf(file,
            "{\"seconds\": %.6f, \"own_cpu\": %.6f, \"tree_cpu\": %.6f, \"kernel_cpu\": %.6f, "
            "\"stopwatch_cpu\": %.6f, \"peak_bytes\": %lld}\n",
            elapsed, own_cpu, seconds_in(tree.ru_utime) + seconds_in(tree.ru_stime),
            seconds_in(tree.ru_stime), seconds_on(CLOCK_PROCESS_CPUTIME_ID),
            tree.ru_maxrss * 1024LL);
    require(fclose(file) == 0, "write the file");
    if (lingers) {
        dprintf(STDOUT_FILENO, "%d\n", getpid());
        while (getchar() != EOF)
            continue;
    }
    return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
}
