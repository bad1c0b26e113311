#include "os/host.h"

#include "os/file.h"

#include <link.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

bool host_has_name(const char *name)
{
    struct utsname host;
    return uname(&host) == 0 && text_equal(host.nodename, name);
}

bool host_kernel_has_build_id(const char *driver, struct bytes build_id)
{
    SCOPED(heap)
    char *path = driver ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id", driver)
                        : xstrdup("/sys/kernel/notes");
    SCOPED(buffer) struct buffer notes = {0}, wanted = {0};
    error_free(file_read(path, &notes));
    buffer_u32(&wanted, (uint32_t)build_id.size);
    buffer_u32(&wanted, NT_GNU_BUILD_ID);
    buffer_append(&wanted, (struct bytes){(const uint8_t *)ELF_NOTE_GNU, sizeof ELF_NOTE_GNU});
    buffer_append(&wanted, build_id);
    return notes.size && memmem(notes.data, notes.size, wanted.data, wanted.size);
}

bool host_driver_is_at(const char *driver, uint64_t runtime_addr)
{
    SCOPED(heap) char *text = file_read_text("/proc/modules"), *start = xasprintf("%s ", driver);
    SCOPED(string_list) string_list lines = {0};
    string_list_split(&lines, text ? text : "", "\n");
    FOR_EACH (line, &lines) {
        const char *address = strstr(*line, " 0x");
        if (address && text_starts_with(*line, start))
            return strtoull(address, NULL, 16) == runtime_addr;
    }
    return false;
}

void host_kernel_symbols(struct buffer *out)
{
    error_free(file_read("/proc/kallsyms", out));
}

/* Its section headers come last. */
struct bytes host_vdso(void)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    return (struct bytes){(const uint8_t *)header,
                          header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize
                                 : 0};
}

bool host_file_is_trusted(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (status.st_uid == geteuid() || status.st_uid == 0);
}

bool host_file_has_inode(const char *path, uint64_t inode, uint32_t generation)
{
    struct file_status status;
    if (!file_status(path, &status) || status.inode != inode)
        return false;
    SCOPED(fd) int fd = file_open_regular(path);
    long found = 0;
    return fd >= 0 &&
           (!generation || ioctl(fd, FS_IOC_GETVERSION, &found) || (uint32_t)found == generation);
}
