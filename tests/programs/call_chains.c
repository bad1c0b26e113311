/*
 * call_chains MILLISECONDS [SCENE...]
 *
 * Spends that much CPU time in each scene, or in those named. Each scene is one way for a stack to
 * be hard to unwind. tests/support/call_chains.py has the calls that they make.
 */
#define _GNU_SOURCE
#include "spin.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __arm__
#define OTHER_INSTRUCTION_SET __attribute__((target("arm")))
#else
#define OTHER_INSTRUCTION_SET
#endif

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define REPEAT for (long end = now() + microseconds; now() < end;)

enum { OTHER_STACK_SIZE = 128 << 10 };

static long microseconds;
static char **arguments;
static volatile sig_atomic_t was_handled;
static volatile size_t odd_size = 100;

/* No floating point: see docs/stacks.md on what an ARMv7 kernel does to its first instruction. */
FRAME static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (long)(time.tv_sec * 1000000 + time.tv_nsec / 1000);
}

/* It has no frame, even in a build with frame pointers. */
FRAME static void leaf(void)
{
    SPIN(50000);
}

FRAME static void burn(void)
{
    REPEAT leaf();
}

FRAME static void big_frame(void)
{
    char array[20 << 10];
    memset(array, 1, sizeof array);
    KEEP(array);
    burn();
    KEEP(array);
}

FRAME static void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        burn();
    KEEP(depth);
}

FRAME static void recursion(void)
{
    recurse(300);
}

FRAME static void variable_frame(void)
{
    char *array = memset(alloca(odd_size), 1, odd_size);
    KEEP(array);
    burn();
    KEEP(array);
}

/* On x86 this takes a DWARF expression: the frame's address is saved in the frame. */
FRAME static void realigned(void)
{
    _Alignas(128) char aligned[128];
    char *array = alloca(odd_size);
    KEEP(aligned);
    KEEP(array);
    variable_frame();
    KEEP(aligned);
}

FRAME static unsigned tiny_leaf(unsigned value)
{
    return value + 1;
}

FRAME OTHER_INSTRUCTION_SET static unsigned tiny_inner(unsigned a, unsigned b, unsigned c)
{
    volatile unsigned local[8];
    local[a & 7] = tiny_leaf(a);
    return local[a & 7] + a * b + c;
}

FRAME static unsigned tiny_outer(unsigned a, unsigned b)
{
    return a & 1 ? b : tiny_inner(a, b, a ^ b) * a + b;
}

/* Nearly every instruction here is in a prologue or an epilogue. */
FRAME static void short_calls(void)
{
    REPEAT for (unsigned i = 0; i < 5000; i++) tiny_outer(i, 3);
}

FRAME static int compare(const void *left, const void *right)
{
    SPIN(20);
    return *(const int *)left - *(const int *)right;
}

FRAME static void callback(void)
{
    static int numbers[500];
    REPEAT
    {
        for (int i = 0; i < 500; i++)
            numbers[i] = i * 7919 % 503;
        qsort(numbers, 500, sizeof *numbers, compare);
    }
}

FRAME static void allocate(void)
{
    REPEAT for (size_t i = 0; i < 100; i++)
    {
        char *block = malloc(odd_size * 20 + i);
        KEEP(block);
        memmove(block + 1 + i % 8, block, odd_size * 10 + i);
        KEEP(block);
        free(block);
    }
}

/* The call is so short that the stub of a dynamically linked program gets samples. */
FRAME static void stubs(void)
{
    const char *volatile empty = "";
    REPEAT for (int i = 0; i < 5000; i++) KEEP(strlen(empty));
}

FRAME static void read_clock(void)
{
    struct timespec time;
    REPEAT for (int i = 0; i < 500; i++) clock_gettime(CLOCK_MONOTONIC, &time);
}

FRAME static void handler(int number)
{
    burn();
    was_handled = number;
}

FRAME static void info_handler(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    burn();
    was_handled = number;
}

/* A leaf: on most CPUs its return address is only in a register that the signal frame has saved. */
FRAME static void interrupted(const struct itimerval *unused)
{
    (void)unused;
    while (!was_handled)
        continue;
}

FRAME static void await_signal(struct sigaction action)
{
    /* A timer of user time cannot run out while this thread waits for a CPU. */
    struct itimerval soon = {.it_value.tv_usec = 10000};
    was_handled = 0;
    sigaction(SIGVTALRM, &action, NULL);
    setitimer(ITIMER_VIRTUAL, &soon, NULL);
    interrupted(&soon);
}

FRAME static void plain_signal(void)
{
    await_signal((struct sigaction){.sa_handler = handler});
}

FRAME static void info_signal(void)
{
    await_signal((struct sigaction){.sa_sigaction = info_handler, .sa_flags = SA_SIGINFO});
}

static void *new_stack(void)
{
    return mmap(NULL, OTHER_STACK_SIZE, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

FRAME static void alternate_handler(int number)
{
    burn();
    was_handled = number;
}

FRAME static void alternate_stack(void)
{
    sigaltstack(&(stack_t){.ss_sp = new_stack(), .ss_size = OTHER_STACK_SIZE}, NULL);
    await_signal((struct sigaction){.sa_handler = alternate_handler, .sa_flags = SA_ONSTACK});
}

#ifdef __GLIBC__
FRAME static void coroutine_body(void)
{
    burn();
}

FRAME static void coroutine(void)
{
    static ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = new_stack(), .ss_size = OTHER_STACK_SIZE};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine_body, 0);
    swapcontext(&caller, &callee);
}
#endif

FRAME static void *thread_body(void *is_long)
{
    if (is_long)
        burn();
    return NULL;
}

FRAME static void run_thread(void *is_long)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, thread_body, is_long) == 0)
        pthread_join(thread, NULL);
}

FRAME static void threaded(void)
{
    run_thread(&microseconds);
}

FRAME static void thread_storm(void)
{
    REPEAT run_thread(NULL);
}

FRAME static void forked(void)
{
    if (fork() == 0) {
        burn();
        _exit(0);
    }
    wait(NULL);
}

FRAME static void after_exec(void)
{
    burn();
}

FRAME static void executing(void)
{
    if (fork() == 0) {
        burn();
        execl("/proc/self/exe", arguments[0], arguments[1], "after_exec", (char *)NULL);
        _exit(1);
    }
    wait(NULL);
}

FRAME __attribute__((noreturn)) static void never_returns(void)
{
    burn();
    _exit(0);
}

/* Its call is its last instruction, so the return address lies in whatever comes next. */
FRAME static void last_call(void)
{
    if (fork() == 0)
        never_returns();
    wait(NULL);
}

FRAME static void too_deep(void)
{
    char array[80 << 10];
    memset(array, 1, sizeof array);
    KEEP(array);
    burn();
    KEEP(array);
}

FRAME static void untouched_page(void)
{
    char array[32 << 10];
    /* Earlier scenes have written here. */
    madvise((void *)(((size_t)array + 8192) & ~(size_t)4095), 16 << 10, MADV_DONTNEED);
    burn();
    KEEP(array);
}

#ifdef __x86_64__
/* As libcrypto's assembly: the old stack pointer is in a scratch register, then in the frame. */
void cipher_rounds(void);
__asm__(".pushsection .text; .type cipher_rounds, @function\n"
        "cipher_rounds: .cfi_startproc\n"
        "mov %rsp, %r9; .cfi_def_cfa_register %r9\n"
        "sub $200, %rsp; and $-64, %rsp\n"
        "mov $50000, %ecx; 1: dec %ecx; jnz 1b\n"
        "mov %r9, 8(%rsp); .cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n"
        "mov $50000, %r9d; 2: dec %r9d; jnz 2b\n"
        "mov 8(%rsp), %rsp; .cfi_def_cfa %rsp, 8\n"
        "ret; .cfi_endproc\n"
        ".size cipher_rounds, . - cipher_rounds; .popsection");

FRAME static void cipher(void)
{
    REPEAT cipher_rounds();
}
#endif

#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    void (*run)(void);
} scenes[] = {
    SCENE(big_frame),    SCENE(recursion),      SCENE(realigned),  SCENE(short_calls),
    SCENE(callback),     SCENE(allocate),       SCENE(stubs),      SCENE(read_clock),
    SCENE(plain_signal), SCENE(info_signal),    SCENE(threaded),   SCENE(thread_storm),
    SCENE(forked),       SCENE(executing),      SCENE(last_call),  SCENE(alternate_stack),
    SCENE(too_deep),     SCENE(untouched_page), SCENE(after_exec),
#ifdef __x86_64__
    SCENE(cipher),
#endif
#ifdef __GLIBC__
    SCENE(coroutine),
#endif
};

FRAME static int is_wanted(const char *name)
{
    for (char **word = arguments + 2; *word; word++)
        if (strcmp(*word, name) == 0)
            return 1;
    return !arguments[2] && strcmp(name, "after_exec") != 0;
}

FRAME int main(int count, char **words)
{
    if (count < 2)
        return 2;
    arguments = words;
    microseconds = atol(words[1]) * 1000;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (is_wanted(scenes[i].name))
            scenes[i].run();
    return 0;
}
