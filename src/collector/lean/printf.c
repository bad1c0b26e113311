/*
 * Linked ahead of a static musl, in place of the three functions that all its others print through.
 */
#include "base/io.h"
#include "base/plain_format.h"

#include <stdio.h>

int vsnprintf(char *out, size_t size, const char *format, va_list arguments)
{
    return plain_format(out, size, format, arguments);
}

int vfprintf(FILE *file, const char *format, va_list arguments)
{
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    return fputs(text, file) < 0 ? -1 : (int)strlen(text);
}

int vdprintf(int fd, const char *format, va_list arguments)
{
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    return fd_write_all(fd, (struct bytes){(const uint8_t *)text, strlen(text)}) ? (int)strlen(text)
                                                                                 : -1;
}
