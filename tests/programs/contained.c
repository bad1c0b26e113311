/*
 * With -DLIBRARY, a library that works in the function that -DWORK names. Otherwise a program that
 * calls it for as long as its argument says. Given a directory as well, it is a container runtime:
 * it runs that directory's /contained in new pid and mount namespaces, with nothing else in sight.
 */
#define _GNU_SOURCE 1
#include "spin.h"

#ifdef LIBRARY

FRAME void WORK(double seconds)
{
    SPIN_SECONDS(seconds);
}

FRAME void library_entry(double seconds)
{
    WORK(seconds);
}

#else

#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

static int contain(const char *root, const char *seconds)
{
    int status = 1;
    if (unshare(CLONE_NEWPID | CLONE_NEWNS) != 0)
        return 1;
    if (fork() > 0)
        return wait(&status) < 0 || status != 0;
    /* pivot_root refuses to leave an initial RAM disk; this is what runtimes do there. */
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
        mount(root, root, NULL, MS_BIND, NULL) == 0 && chdir(root) == 0 &&
        mount(".", "/", NULL, MS_MOVE, NULL) == 0 && chroot(".") == 0)
        execl("/contained", "contained", seconds, (char *)NULL);
    perror("contained");
    return 1;
}

int main(int count, char **arguments)
{
    if (count > 2)
        return contain(arguments[2], arguments[1]);
    void *library = dlopen("/lib/libservice.so", RTLD_NOW);
    if (!library)
        return 1;
    printf("%d\n", (int)getpid());
    fflush(stdout);
    ((void (*)(double))dlsym(library, "library_entry"))(atof(arguments[1]));
    return 0;
}

#endif
