#include "os/screen.h"

#include <sys/ioctl.h>
#include <termios.h>

size_t screen_height(int fd)
{
    struct winsize size = {0};
    return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_row : 0;
}

bool screen_is_taken_over(int fd)
{
    struct termios modes;
    return tcgetattr(fd, &modes) == 0 && (modes.c_lflag & (ICANON | ECHO)) != (ICANON | ECHO);
}
