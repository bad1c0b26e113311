/*
 * The shared library that Intel's static libittnotify loads into a program. It turns the ITT API's
 * calls into those of sonde.h. It is linked with no C library, and takes its few functions from
 * whichever the program has. The layouts are those of ittnotify.h and ittnotify_config.h.
 */
#include <sonde.h>
#include <string.h>

/* An __itt_domain, and from its name on also an __itt_string_handle. */
struct domain {
    int is_enabled;
    const char *name;
    void *reserved[4];
};

struct string_handle {
    const char *name;
};

struct id {
    unsigned long long parts[3];
};

struct api_entry {
    const char *name;
    void **function;
    void *initial_function, *null_function;
    int groups;
};

struct global {
    unsigned char magic[8];
    unsigned long versions_and_state[6];
    char mutex[sizeof(long) == 8 ? 40 : 24];
    void *library, *error_handler, *paths;
    /* glibc's mutex is a word longer on arm64, which puts the empty `paths` in the first place. */
    struct api_entry *entries[2];
};

struct interned {
    struct interned *next;
    struct domain domain;
    char name[];
};

enum { BUCKET_COUNT = 1024, SCOPE_HOST = 1 };

#define NO_TIMESTAMP UINT64_MAX

/* Once a library is loaded, the null function may give only a disabled stand-in. */
static struct domain *create_domain(const char *name)
{
    static struct interned *buckets[BUCKET_COUNT];
    if (!name)
        return NULL;
    size_t length = 0, hash = 0;
    for (; name[length]; length++)
        hash = hash * 31 + (unsigned char)name[length];
    struct interned **bucket = &buckets[hash % BUCKET_COUNT];
    for (struct interned *known = SONDE_V1_LOAD(*bucket); known; known = known->next)
        if (strcmp(known->name, name) == 0)
            return &known->domain;
    struct interned *added = calloc(1, sizeof *added + length + 1);
    if (!added)
        return NULL;
    sonde_v1_copy(added->name, name, (unsigned)length + 1);
    added->domain.is_enabled = 1;
    added->domain.name = added->name;
    do
        added->next = SONDE_V1_LOAD(*bucket);
    while (!__sync_bool_compare_and_swap(bucket, added->next, added));
    return &added->domain;
}

static const void *create_string_handle(const char *name)
{
    const struct domain *domain = create_domain(name);
    return domain ? &domain->name : NULL;
}

__attribute__((noinline)) static void tell(uint32_t kind, const char *name)
{
    SONDE_V1_CALL(kind, name);
}

static void pause_all(void)
{
    tell(SONDE_V1_PAUSE, NULL);
}

static void resume_all(void)
{
    tell(SONDE_V1_RESUME, NULL);
}

static void pause_scoped(int scope)
{
    if (scope & SCOPE_HOST)
        pause_all();
}

static void resume_scoped(int scope)
{
    if (scope & SCOPE_HOST)
        resume_all();
}

static void detach(void)
{
    tell(SONDE_V1_DETACH, NULL);
}

static void name_thread(const char *name)
{
    tell(SONDE_V1_THREAD_NAME, name);
}

static void begin_task(const struct domain *domain, struct id id, struct id parent,
                       const struct string_handle *handle)
{
    (void)id, (void)parent;
    tell(SONDE_V1_TASK_BEGIN, handle ? handle->name : domain->name);
}

static void begin_nameless_task(const struct domain *domain)
{
    tell(SONDE_V1_TASK_BEGIN, domain->name);
}

static void end_task(void)
{
    tell(SONDE_V1_TASK_END, NULL);
}

static void mark(const struct domain *domain, struct id id, const struct string_handle *handle)
{
    (void)id;
    tell(SONDE_V1_MARK, handle ? handle->name : domain->name);
}

static void tell_frame(const struct domain *domain, const struct id *id, uint32_t kind,
                       uint64_t time_ns)
{
    sonde_v1_send(kind, domain->name, id ? id->parts[0] + id->parts[1] * 0x9e3779b1U : 0, time_ns);
}

static void begin_frame(const struct domain *domain, const struct id *id)
{
    tell_frame(domain, id, SONDE_V1_FRAME_BEGIN, 0);
}

static void end_frame(const struct domain *domain, const struct id *id)
{
    tell_frame(domain, id, SONDE_V1_FRAME_END, 0);
}

static void submit_frame(const struct domain *domain, const struct id *id, uint64_t begin_ns,
                         uint64_t end_ns)
{
    tell_frame(domain, id, SONDE_V1_FRAME_BEGIN, begin_ns);
    tell_frame(domain, id, SONDE_V1_FRAME_END, end_ns == NO_TIMESTAMP ? 0 : end_ns);
}

/* The user expects these among the tasks, and must hear that they are not. */
static int decline(void)
{
    static int has_told;
    if (!SONDE_V1_LOAD(has_told))
        tell(SONDE_V1_UNSERVED, NULL);
    SONDE_V1_STORE(has_told, 1);
    return 0;
}

/* A table of pointers would need relocations, at several times the size. */
#define FUNCTIONS(ROW)                                                                             \
    ROW(domain_create, create_domain)                                                              \
    ROW(string_handle_create, create_string_handle)                                                \
    ROW(pause, pause_all)                                                                          \
    ROW(resume, resume_all)                                                                        \
    ROW(pause_scoped, pause_scoped)                                                                \
    ROW(resume_scoped, resume_scoped)                                                              \
    ROW(detach, detach)                                                                            \
    ROW(thread_set_name, name_thread)                                                              \
    ROW(task_begin, begin_task)                                                                    \
    ROW(task_begin_fn, begin_nameless_task)                                                        \
    ROW(task_end, end_task)                                                                        \
    ROW(marker, mark)                                                                              \
    ROW(frame_begin_v3, begin_frame)                                                               \
    ROW(frame_end_v3, end_frame)                                                                   \
    ROW(frame_submit_v3, submit_frame)                                                             \
    ROW(get_timestamp, sonde_v1_now)                                                               \
    ROW(task_begin_ex, decline)                                                                    \
    ROW(task_begin_overlapped, decline)                                                            \
    ROW(event_start, decline)

static void *function_for(const struct api_entry *entry)
{
    const char *wanted = entry->name + sizeof "__itt";
#define RETURN_IF_WANTED(name, function)                                                           \
    if (strcmp(wanted, #name) == 0)                                                                \
        return (void *)(function);
    FUNCTIONS(RETURN_IF_WANTED)
    return entry->null_function;
}

/* Called once for each copy of libittnotify in the program. */
__attribute__((visibility("default"))) void start(struct global *global,
                                                  int groups) __asm__("__itt_api_init");

void start(struct global *global, int groups)
{
    const struct api_entry *entry = global->entries[!global->entries[0]];
    for (; entry->name; entry++)
        *entry->function = sonde_v1_shared.ring && entry->groups & groups ? function_for(entry)
                                                                          : entry->null_function;
}
