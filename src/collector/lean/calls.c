/* System calls without what musl adds for threads and for times of 32 bits. */
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* musl changes ids and limits through this, in each thread. */
void __synccall(void (*call)(void *), void *context);

void __synccall(void (*call)(void *), void *context)
{
    call(context);
}

/* fork and exec hold up the making of threads through these, with a lock and its timed waits. */
void __inhibit_ptc(void), __release_ptc(void);

void __inhibit_ptc(void)
{
}

void __release_ptc(void)
{
}

#ifndef __GLIBC__ /* whose declaration differs, and is the one that the linter sees */
int ioctl(int fd, int request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return (int)syscall(SYS_ioctl, fd, request, argument);
}
#endif
