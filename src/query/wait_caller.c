#include "query/wait_caller.h"

/* From the least to the most wanted. */
enum origin {
    ORIGIN_UNJUDGED,
    ORIGIN_MARKER,
    ORIGIN_KERNEL,
    ORIGIN_LIBC,
    ORIGIN_WRAPPER,
    ORIGIN_PROGRAM
};

/* What glibc and musl have between a caller and the kernel, besides names that begin with "_". */
static const char *const libc_prefixes[] = {
    "pthread_", "sem_", "futex_", "lll_", "do_futex_", "mtx_", "cnd_", "thrd_", "epoll_",
};
static const char libc_names[] =
    " accept accept4 buffered_vfprintf clock_nanosleep close connect fclose fdatasync fflush fgetc "
    "fgets flock fopen fprintf fputc fputs fread fscanf fsync fwrite getc getchar getdelim getline "
    "ioctl fcntl fcntl64 lockf msgrcv msgsnd msync nanosleep new_do_write open open64 openat pause "
    "pclose poll ppoll pread pread64 printf pselect putchar puts pwrite pwrite64 read readv recv "
    "recvfrom recvmmsg recvmsg scanf sccp select semop semtimedop send sendfile sendmmsg sendmsg "
    "sendto sigsuspend sigtimedwait sigwait sigwaitinfo sleep splice sync syscall system do_system "
    "usleep vfprintf wait wait3 wait4 waitid waitpid write writev malloc calloc realloc free "
    "sched_yield start_thread clone clone3 ";
static const char *const wrapper_prefixes[] = {
    "std::", "__gthread_", "__gnu_cxx::", "<std::", "execute_native_thread_routine"};
static const char *const system_folders[] = {"/usr/include/", "/include/c++/", "/lib/gcc/",
                                             "/sysdeps/", "/rustc/"};

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(text, prefixes[i]))
            return true;
    return false;
}

static bool is_libc_name(const char *name)
{
    SCOPED(heap) char *word = xasprintf(" %s ", name);
    return *name == '_' || strstr(libc_names, word) ||
           starts_with_any(name, libc_prefixes, COUNT_OF(libc_prefixes));
}

/* A template's name begins with its return type. */
static bool is_wrapper_name(const char *name)
{
    const char *start = name;
    int depth = 0;
    for (const char *at = name; *at && (depth || *at != '('); at++) {
        depth += (*at == '<') - (*at == '>');
        start = *at == ' ' && !depth ? at + 1 : start;
    }
    return starts_with_any(start, wrapper_prefixes, COUNT_OF(wrapper_prefixes));
}

/* Where it has a source file, that decides: a program may well have a `sem_open_all` of its own. */
static enum origin judge_function(const struct profile *profile,
                                  const struct profile_function *function)
{
    if (function->kind == FUNCTION_MARKER)
        return ORIGIN_MARKER;
    if (!function->file)
        return is_wrapper_name(function->name) ? ORIGIN_WRAPPER
               : is_libc_name(function->name)  ? ORIGIN_LIBC
                                               : ORIGIN_PROGRAM;
    FOR_EACH_IN_ARRAY (folder, system_folders)
        if (strstr(profile->files.items[function->file].path, *folder))
            return ORIGIN_WRAPPER;
    return ORIGIN_PROGRAM;
}

static enum origin origin_of(struct caller_finder *finder, uint32_t module, uint32_t function)
{
    const struct profile *profile = finder->profile;
    if (finder->is_system[module])
        return profile->modules.items[module].kind == MODULE_FILE ? ORIGIN_LIBC : ORIGIN_KERNEL;
    if (!finder->verdicts[function])
        finder->verdicts[function] = judge_function(profile, &profile->functions.items[function]);
    /* Beside a shared C library, a name like libc's is the program's own. */
    bool is_namesake = finder->verdicts[function] == ORIGIN_LIBC && finder->has_shared_libc[module];
    return is_namesake ? ORIGIN_PROGRAM : finder->verdicts[function];
}

struct tally caller_find(struct caller_finder *finder, uint32_t stack)
{
    const struct profile *profile = finder->profile;
    struct tally best = {0};
    enum origin best_origin = ORIGIN_UNJUDGED;
    for (; stack && best_origin != ORIGIN_PROGRAM; stack = profile->stacks.items[stack].caller) {
        uint32_t id = profile->stacks.items[stack].location;
        const struct profile_location *location = &profile->locations.items[id];
        bool is_system = finder->is_system[location->module];
        uint32_t frame = finder->hides_inlines || is_system
                             ? profile_outer_frame(profile, location->frame)
                             : location->frame;
        for (; frame; frame = profile->frames.items[frame].caller) {
            enum origin origin =
                origin_of(finder, location->module, profile->frames.items[frame].function);
            if (origin > best_origin || (origin == ORIGIN_MARKER && best_origin == origin)) {
                best = (struct tally){.location = id, .frame = frame};
                best_origin = origin;
            }
        }
    }
    return best;
}

/* Those that are on a stack with it, on either side. */
static bool *find_users_of_shared_libc(const struct profile *profile, const bool *is_system)
{
    bool *is_user = xcalloc(profile->modules.count + 1, sizeof *is_user);
    SCOPED(heap) bool *is_under_libc = xcalloc(profile->stacks.count + 1, sizeof *is_under_libc);
    const struct profile_stack *stacks = profile->stacks.items;
    for (size_t id = 1; id < profile->stacks.count; id++) {
        uint32_t module = profile->locations.items[stacks[id].location].module;
        bool is_libc = is_system[module] && profile->modules.items[module].kind == MODULE_FILE;
        is_under_libc[id] = is_libc || is_under_libc[stacks[id].caller];
        is_user[module] |= is_under_libc[id];
        if (is_libc)
            is_user[profile->locations.items[stacks[stacks[id].caller].location].module] = true;
    }
    return is_user;
}

struct caller_finder caller_finder_of(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct keepsake *users = &view->ground->libc_users;
    if (!users->value)
        *users = (struct keepsake){find_users_of_shared_libc(profile, view->is_system), free};
    return (struct caller_finder){profile, view->is_system, view->selection->hides_inlines,
                                  xcalloc(profile->functions.count + 1, sizeof(uint8_t)),
                                  users->value};
}

void caller_finder_cleanup(struct caller_finder *finder)
{
    free(finder->verdicts);
}
