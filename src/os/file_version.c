#include "os/file_version.h"

#include "base/hash.h"
#include "base/io.h"

#include <sys/stat.h>
#include <unistd.h>

bool file_version(const char *path, struct file_version *version)
{
    struct stat raw;
    if (stat(path, &raw) != 0)
        return false;
    *version = (struct file_version){
        .is_regular = S_ISREG(raw.st_mode),
        .size = (uint64_t)raw.st_size,
        .place = hash_pair(raw.st_dev, raw.st_ino),
        .changed_ns = (uint64_t)raw.st_ctim.tv_sec * NS_PER_SECOND + (uint64_t)raw.st_ctim.tv_nsec,
    };
    return true;
}

bool file_is_readable(const char *path)
{
    return access(path, R_OK) == 0;
}
