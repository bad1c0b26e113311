#include "collector/line_file.h"

#include "base/io.h"

#include <fcntl.h>

enum { READ_SIZE = 4096 };

struct line_file line_file_open(const char *path)
{
    return (struct line_file){.fd = open(path, O_RDONLY | O_CLOEXEC)};
}

char *line_file_next(struct line_file *file)
{
    for (;;) {
        char *line = buffer_text(&file->text) + file->next, *end = strchr(line, '\n');
        if (end) {
            *end = '\0';
            file->next += (size_t)(end + 1 - line);
            return line;
        }
        buffer_consume(&file->text, file->next);
        file->next = 0;
        if (fd_read_some(file->fd, &file->text, READ_SIZE) <= 0) {
            file->next = file->text.size;
            return file->next ? buffer_text(&file->text) : NULL;
        }
    }
}

void line_file_cleanup(struct line_file *file)
{
    fd_cleanup(&file->fd);
    buffer_cleanup(&file->text);
}
