#include "collector/jit_files.h"

#include "base/io.h"
#include "collector/jit_access.h"
#include "collector/recorder.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum { PIECE_SIZE = 32 << 10, FILE_SIZE_LIMIT = 256 << 20, TAIL_SIZE = 256, FILE_LIMIT = 128 };
/* A file's time lags by up to a tick of the kernel. */
#define FILE_CLOCK_LAG_NS (10 * NS_PER_MS)

struct jit_file {
    struct code_piece piece; /* the next one to send */
    struct jit_access access;
    int fd;
    uint64_t inode;
    uint64_t start;         /* what lies before it is an earlier process's */
    uint64_t size, tail;    /* at the last look; the hash of the bytes that it ended with */
    uint64_t fresh_from_ns; /* a file last written before this monotonic time is stale */
    uint64_t looked_ns;
    struct {
        uint64_t offset, end, epoch;
    } repeat; /* a ring buffer drops what was sent long ago */
    bool is_wanted, is_superseded, is_closing;
};

static struct clock_reading read_clocks(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return (struct clock_reading){monotonic_ns(), __builtin_ia32_rdtsc()};
#else /* jitdump defines such a clock for no other CPU */
    return (struct clock_reading){monotonic_ns(), 0};
#endif
}

static uint64_t birth_ns(const struct process *process)
{
    struct task_status status;
    struct timespec now = {0};
    if (process->born_ns || !procfs_task_status(process->pid, &status))
        return process->born_ns;
    clock_gettime(CLOCK_BOOTTIME, &now);
    uint64_t age_ns = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec -
                      status.start_ticks * (NS_PER_SECOND / 100);
    return monotonic_ns() - age_ns;
}

static struct jit_file *add_file(struct recorder *recorder, const struct process *process,
                                 enum code_file_kind kind, const char *directory)
{
    struct jit_files *files = &recorder->jit;
    if (files->all.count == FILE_LIMIT) {
        encoder_notice(recorder->encoder,
                       "too many processes generate code at once: some of it has no names");
        return NULL;
    }
    if (!files->first_reading.monotonic_ns)
        files->first_reading = read_clocks();
    FOR_EACH (other, &files->all)
        (*other)->is_superseded |=
            (*other)->access.pid == process->pid && (*other)->piece.process != process->id;
    struct jit_file *file = xcalloc(1, sizeof *file);
    file->fd = -1;
    file->piece.process = process->id;
    file->piece.kind = kind;
    file->piece.born_ns = file->looked_ns = recorder_time(recorder, process->born_ns);
    file->fresh_from_ns = birth_ns(process);
    jit_access_start(&file->access, process->pid, directory);
    vector_push(&files->all, file);
    return file;
}

static void start_over(struct jit_files *files, struct jit_file *file, uint64_t start)
{
    file->piece.file = ++files->last_serial;
    file->piece.offset = file->start = file->size = start;
    file->repeat.end = 0;
}

static void follow_jitdump(struct recorder *recorder, const struct process *process,
                           const struct mapped_file *mapped, const char *path)
{
    FOR_EACH (other, &recorder->jit.all)
        if ((*other)->piece.process == process->id && (*other)->piece.kind == CODE_FILE_JITDUMP &&
            (*other)->inode == mapped->inode)
            return;
    SCOPED(heap) char *directory = path_directory(path);
    struct jit_file *file = add_file(recorder, process, CODE_FILE_JITDUMP, directory);
    struct stat status;
    if (!file)
        return;
    file->inode = mapped->inode;
    file->fd = jit_access_open(&file->access, path_base_name(path), &status);
    fd_cleanup(&file->access.directory);
    if (file->fd >= 0 && mapped->inode && status.st_ino != mapped->inode)
        fd_cleanup(&file->fd);
    if (file->fd < 0)
        encoder_notice(recorder->encoder, "%s was not read: it is gone, or not its process's own",
                       path);
    start_over(&recorder->jit, file, 0);
}

static struct jit_file *follow_perf_map(struct recorder *recorder, struct process *process)
{
    process->space.has_generated_code = true;
    return add_file(recorder, process, CODE_FILE_PERF_MAP, "/tmp");
}

/* Its map names interpreted functions too, even if it never compiles one. */
static bool is_node(const struct module_info *module)
{
    return text_ends_with(module->path, "/node") || strstr(module->path, "/libnode.so");
}

void jit_files_note_mapping(struct recorder *recorder, struct process *process,
                            const struct mapped_file *file, const struct module_info *module)
{
    if (text_starts_with(path_base_name(module->path), "jit-") &&
        text_ends_with(module->path, ".dump"))
        follow_jitdump(recorder, process, file, module->path);
    else if (!process->space.has_generated_code &&
             (module_may_be_generated(module) || is_node(module)))
        follow_perf_map(recorder, process);
}

void jit_files_note_fork(struct recorder *recorder, struct process *child,
                         const struct process *parent)
{
    struct jit_file *file =
        parent->space.has_generated_code ? follow_perf_map(recorder, child) : NULL;
    if (file)
        file->piece.parent = parent->id;
}

static uint64_t tail_hash(const struct jit_file *file)
{
    uint8_t tail[TAIL_SIZE];
    size_t wanted = (size_t)MIN(file->size, sizeof tail);
    ssize_t size = pread(file->fd, tail, wanted, (off_t)(file->size - wanted));
    return hash_bytes((struct bytes){tail, (size_t)MAX(size, 0)});
}

/* By the monotonic clock, so below zero if it was before the boot. */
static uint64_t written_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec -
           wall_clock_ns() + monotonic_ns();
}

static void open_perf_map(struct recorder *recorder, struct jit_file *file)
{
    SCOPED(heap) char *name = xasprintf("perf-%u.map", file->access.inner_pid);
    struct stat status;
    if (fstatat(file->access.directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        (file->fd >= 0 && status.st_ino == file->inode))
        return;
    int fd = jit_access_open(&file->access, name, &status);
    if (fd < 0) {
        encoder_notice(recorder->encoder,
                       "/tmp/%s was not read: it is a link, or not its process's own file", name);
        return;
    }
    fd_cleanup(&file->fd);
    file->fd = fd;
    file->inode = status.st_ino;
    uint64_t lag_ns = status.st_mtim.tv_nsec ? FILE_CLOCK_LAG_NS : 2 * NS_PER_SECOND;
    bool is_stale = (int64_t)(written_ns(&status) + lag_ns - file->fresh_from_ns) < 0;
    start_over(&recorder->jit, file, is_stale ? (uint64_t)status.st_size : 0);
    file->tail = tail_hash(file);
}

static void look_at(struct recorder *recorder, struct jit_file *file)
{
    bool is_map = file->piece.kind == CODE_FILE_PERF_MAP;
    uint64_t since_ns = file->looked_ns;
    struct stat status;
    file->looked_ns = recorder_time(recorder, monotonic_ns());
    if (is_map && !file->is_superseded)
        open_perf_map(recorder, file);
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return;
    if (file->size && file->tail != tail_hash(file)) { /* it was written anew */
        if (file->is_superseded)
            return;
        start_over(&recorder->jit, file, 0);
    }
    if (file->is_closing && file->start && file->start == (uint64_t)status.st_size)
        encoder_notice(recorder->encoder,
                       "/tmp/perf-%u.map was not read: it is older than its process",
                       file->access.inner_pid);
    if ((uint64_t)status.st_size > file->start + FILE_SIZE_LIMIT)
        encoder_notice(recorder->encoder,
                       "process %u named its code in more than 256 MB: later code has no names, or "
                       "those of the code before it",
                       file->access.pid);
    file->size = MIN((uint64_t)status.st_size, file->start + FILE_SIZE_LIMIT);
    file->tail = tail_hash(file);
    uint64_t written = written_ns(&status);
    written = (int64_t)written < 0 ? 0 : recorder_time(recorder, written);
    /* A file system may keep whole seconds only, or another machine's time. */
    bool is_credible = written + FILE_CLOCK_LAG_NS >= since_ns && written <= file->looked_ns;
    file->piece.since_ns = since_ns;
    file->piece.until_ns = is_credible ? MAX(written, since_ns) : file->looked_ns;
}

/* Returns where the next piece starts. */
static uint64_t send_piece(struct recorder *recorder, const struct jit_file *file,
                           struct code_piece piece, uint64_t end)
{
    SCOPED(buffer) struct buffer bytes = {0}, body = {0};
    ssize_t size = pread(file->fd, buffer_room(&bytes, PIECE_SIZE),
                         (size_t)MIN(end - piece.offset, PIECE_SIZE), (off_t)piece.offset);
    bytes.size = (size_t)MAX(size, 0);
    uint64_t next = bytes.size ? piece.offset + bytes.size : end;
    piece.offset -= file->start;
    piece.origin_ns = recorder->start_ns;
    piece.earlier = recorder->jit.first_reading;
    piece.later = read_clocks();
    code_piece_encode(&body, &piece, buffer_bytes(&bytes));
    encoder_record(recorder->encoder, RECORD_CODE_FILE, &body);
    return next;
}

static bool is_behind(const struct jit_file *file)
{
    return file->piece.offset < file->size || file->repeat.offset < file->repeat.end;
}

static void state_parent(struct recorder *recorder, const struct jit_file *file)
{
    if (file->piece.parent)
        send_piece(recorder, file, file->piece, file->piece.offset);
}

static void check(struct recorder *recorder, struct jit_file *file)
{
    struct jit_files *files = &recorder->jit;
    struct process *process = tasks_find_process(recorder->tasks, file->access.pid);
    if (process && process->id != file->piece.process)
        process = NULL;
    /* Of a whole system, only the processes that samples have reached. */
    if (!file->is_wanted && (!recorder->is_wide || (process && process->stated_mappings))) {
        file->is_wanted = true;
        file->repeat.epoch = files->epochs;
        state_parent(recorder, file);
    }
    file->is_closing = !process || files->is_ending;
    if (!file->is_wanted)
        return;
    uint64_t window = recorder->request->kept_epochs, age = files->epochs - file->repeat.epoch;
    /* One that exits is not there to be repeated when the window has moved on. */
    if (window && file->repeat.offset >= file->repeat.end && age >= (process ? window : 1)) {
        file->repeat = (__typeof__(file->repeat)){file->start, file->size, files->epochs};
        state_parent(recorder, file);
    }
    look_at(recorder, file);
}

static void file_free(struct jit_file *file)
{
    fd_cleanup(&file->fd);
    fd_cleanup(&file->access.directory);
    free(file);
}

bool jit_files_work(struct recorder *recorder)
{
    struct jit_files *files = &recorder->jit;
    bool is_due = monotonic_ns() - files->looked_ns >= JIT_LOOK_INTERVAL_NS, has_sent = false;
    if (is_due)
        files->looked_ns = monotonic_ns();
    size_t kept = 0;
    FOR_EACH (item, &files->all) {
        struct jit_file *file = *item;
        if ((is_due || files->is_ending) && !file->is_closing && file->piece.offset >= file->size)
            check(recorder, file);
        if (is_behind(file) && !files->must_wait && !has_sent) {
            struct code_piece old = file->piece;
            old.offset = file->repeat.offset;
            old.since_ns = old.until_ns = 0;
            if (file->piece.offset < file->size)
                file->piece.offset = send_piece(recorder, file, file->piece, file->size);
            else
                file->repeat.offset = send_piece(recorder, file, old, file->repeat.end);
            has_sent = true;
        }
        if (file->is_closing && !is_behind(file))
            file_free(file);
        else
            files->all.items[kept++] = file;
    }
    files->all.count = kept;
    return has_sent || (files->is_ending && kept && !files->must_wait);
}

bool jit_files_finish(struct jit_files *files)
{
    files->is_ending = true;
    return !files->all.count;
}

void jit_files_cleanup(struct jit_files *files)
{
    FOR_EACH (file, &files->all)
        file_free(*file);
    vector_free(&files->all);
}
