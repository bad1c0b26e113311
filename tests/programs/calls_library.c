/* Works inside small_library.c or, given an argument, makes very many short calls to it. */
#include "spin.h"

int exported_neighbour(int value);
void library_work(void);

int main(int count, char **arguments)
{
    (void)arguments;
    if (count < 2) {
        library_work();
        return 0;
    }
    FOR_SECONDS (0.4)
        for (int value = 0; value < 1000000;)
            value = exported_neighbour(value);
    return 0;
}
