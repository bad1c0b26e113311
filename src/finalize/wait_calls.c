#include "base/text.h"
#include "finalize/wait_kinds.h"

enum { NONE = -1 };

/* The numbers are those of asm/unistd.h on x86_64, i686, aarch64, armv7 and riscv64. */
static const struct blocking_call calls[] = {
    {"futex", WAIT_FUTEX, FUTEX_WORD_FIRST, {202, 240, 98, 240, 98}},
    {"futex_time64", WAIT_FUTEX, FUTEX_WORD_FIRST, {NONE, 422, NONE, 422, NONE}},
    {"futex_waitv", WAIT_FUTEX, TELL_NOTHING, {449, 449, 449, 449, 449}},
    {"nanosleep", WAIT_SLEEP, TELL_NOTHING, {35, 162, 101, 162, 101}},
    {"clock_nanosleep", WAIT_SLEEP, TELL_NOTHING, {230, 267, 115, 265, 115}},
    {"clock_nanosleep_time64", WAIT_SLEEP, TELL_NOTHING, {NONE, 407, NONE, 407, NONE}},
    {"read", WAIT_IO, FD_FIRST, {0, 3, 63, 3, 63}},
    {"write", WAIT_IO, FD_FIRST, {1, 4, 64, 4, 64}},
    {"readv", WAIT_IO, FD_FIRST, {19, 145, 65, 145, 65}},
    {"writev", WAIT_IO, FD_FIRST, {20, 146, 66, 146, 66}},
    {"pread64", WAIT_IO, FD_FIRST, {17, 180, 67, 180, 67}},
    {"pwrite64", WAIT_IO, FD_FIRST, {18, 181, 68, 181, 68}},
    {"preadv", WAIT_IO, FD_FIRST, {295, 333, 69, 361, 69}},
    {"pwritev", WAIT_IO, FD_FIRST, {296, 334, 70, 362, 70}},
    {"preadv2", WAIT_IO, FD_FIRST, {327, 378, 286, 392, 286}},
    {"pwritev2", WAIT_IO, FD_FIRST, {328, 379, 287, 393, 287}},
    {"recv", WAIT_IO, FD_FIRST, {NONE, NONE, NONE, 291, NONE}},
    {"recvfrom", WAIT_IO, FD_FIRST, {45, 371, 207, 292, 207}},
    {"recvmsg", WAIT_IO, FD_FIRST, {47, 372, 212, 297, 212}},
    {"recvmmsg", WAIT_IO, FD_FIRST, {299, 337, 243, 365, 243}},
    {"send", WAIT_IO, FD_FIRST, {NONE, NONE, NONE, 289, NONE}},
    {"sendto", WAIT_IO, FD_FIRST, {44, 369, 206, 290, 206}},
    {"sendmsg", WAIT_IO, FD_FIRST, {46, 370, 211, 296, 211}},
    {"sendmmsg", WAIT_IO, FD_FIRST, {307, 345, 269, 374, 269}},
    {"accept", WAIT_IO, FD_FIRST, {43, NONE, 202, 285, 202}},
    {"accept4", WAIT_IO, FD_FIRST, {288, 364, 242, 366, 242}},
    {"connect", WAIT_IO, FD_FIRST, {42, 362, 203, 283, 203}},
    {"sendfile", WAIT_IO, FD_FIRST, {40, 187, 71, 187, 71}},
    {"sendfile64", WAIT_IO, FD_FIRST, {NONE, 239, NONE, 239, NONE}},
    {"splice", WAIT_IO, FD_FIRST, {275, 313, 76, 340, 76}},
    {"copy_file_range", WAIT_IO, FD_FIRST, {326, 377, 285, 391, 285}},
    {"fsync", WAIT_IO, FD_FIRST, {74, 118, 82, 118, 82}},
    {"fdatasync", WAIT_IO, FD_FIRST, {75, 148, 83, 148, 83}},
    {"ioctl", WAIT_IO, FD_FIRST, {16, 54, 29, 54, 29}},
    {"flock", WAIT_IO, FD_FIRST, {73, 143, 32, 143, 32}},
    {"fcntl", WAIT_IO, FD_FIRST, {72, 55, 25, 55, 25}},
    {"fcntl64", WAIT_IO, FD_FIRST, {NONE, 221, NONE, 221, NONE}},
    {"getdents64", WAIT_IO, FD_FIRST, {217, 220, 61, 217, 61}},
    {"close", WAIT_IO, FD_FIRST, {3, 6, 57, 6, 57}},
    {"io_uring_enter", WAIT_IO, FD_FIRST, {426, 426, 426, 426, 426}},
    {"open", WAIT_IO, TELL_NOTHING, {2, 5, NONE, 5, NONE}},
    {"openat", WAIT_IO, TELL_NOTHING, {257, 295, 56, 322, 56}},
    {"sync", WAIT_IO, TELL_NOTHING, {162, 36, 81, 36, 81}},
    {"msync", WAIT_IO, TELL_NOTHING, {26, 144, 227, 144, 227}},
    {"socketcall", WAIT_IO, TELL_NOTHING, {NONE, 102, NONE, NONE, NONE}},
    {"io_getevents", WAIT_IO, TELL_NOTHING, {208, 247, 4, 245, 4}},
    {"msgrcv", WAIT_IO, TELL_NOTHING, {70, 401, 188, 302, 188}},
    {"mq_timedreceive", WAIT_IO, TELL_NOTHING, {243, 280, 183, 277, 183}},
    {"poll", WAIT_POLL, COUNT_SECOND, {7, 168, NONE, 168, NONE}},
    {"ppoll", WAIT_POLL, COUNT_SECOND, {271, 309, 73, 336, 73}},
    {"ppoll_time64", WAIT_POLL, COUNT_SECOND, {NONE, 414, NONE, 414, NONE}},
    {"select", WAIT_POLL, COUNT_FIRST, {23, 82, NONE, NONE, NONE}},
    {"_newselect", WAIT_POLL, COUNT_FIRST, {NONE, 142, NONE, 142, NONE}},
    {"pselect6", WAIT_POLL, COUNT_FIRST, {270, 308, 72, 335, 72}},
    {"pselect6_time64", WAIT_POLL, COUNT_FIRST, {NONE, 413, NONE, 413, NONE}},
    {"epoll_wait", WAIT_POLL, FD_FIRST, {232, 256, NONE, 252, NONE}},
    {"epoll_pwait", WAIT_POLL, FD_FIRST, {281, 319, 22, 346, 22}},
    {"epoll_pwait2", WAIT_POLL, FD_FIRST, {441, 441, 441, 441, 441}},
    {"wait4", WAIT_CHILD, TELL_NOTHING, {61, 114, 260, 114, 260}},
    {"waitid", WAIT_CHILD, TELL_NOTHING, {247, 284, 95, 280, 95}},
    {"waitpid", WAIT_CHILD, TELL_NOTHING, {NONE, 7, NONE, NONE, NONE}},
    {"vfork", WAIT_CHILD, TELL_NOTHING, {58, 190, NONE, 190, NONE}},
    {"pause", WAIT_SIGNAL, TELL_NOTHING, {34, 29, NONE, 29, NONE}},
    {"rt_sigsuspend", WAIT_SIGNAL, TELL_NOTHING, {130, 179, 133, 179, 133}},
    {"rt_sigtimedwait", WAIT_SIGNAL, TELL_NOTHING, {128, 177, 137, 177, 137}},
    {"rt_sigtimedwait_time64", WAIT_SIGNAL, TELL_NOTHING, {NONE, 421, NONE, 421, NONE}},
    {"semop", WAIT_SEMAPHORE, TELL_NOTHING, {65, NONE, 193, 298, 193}},
    {"semtimedop", WAIT_SEMAPHORE, TELL_NOTHING, {220, NONE, 192, 312, 192}},
};

const struct blocking_call *blocking_call_by_number(const struct arch *arch, uint64_t number)
{
    FOR_EACH_IN_ARRAY (call, calls)
        if (number <= INT16_MAX && call->numbers[arch->id - 1] == (int16_t)number)
            return call;
    return NULL;
}

const struct blocking_call *blocking_call_by_function(const char *name)
{
    /* In the order in which they pile up. */
    static const char *const prefixes[] = {"x64_",    "ia32_", "arm64_", "riscv_", "do_", "se_",
                                           "compat_", "sys_",  "SyS_",   "ksys_",  "GI_", "libc_"};
    name += strspn(name, "_");
    FOR_EACH_IN_ARRAY (prefix, prefixes) {
        if (text_starts_with(name, *prefix))
            name += strlen(*prefix);
        name += strspn(name, "_");
    }
    /* The compiler's own suffixes start with a dot. */
    SCOPED(heap) char *plain = xasprintf("%.*s", (int)strcspn(name, "."), name);
    if (text_ends_with(plain, "_time32"))
        plain[strlen(plain) - strlen("_time32")] = 0;
    FOR_EACH_IN_ARRAY (call, calls)
        if (text_equal(call->name, plain))
            return call;
    return NULL;
}
