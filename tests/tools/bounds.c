/* bounds FILE TABLES: writes the file's tables, and prints "start end name" for each function. */
#include "image/tables.h"
#include "unwind/code_end.h"

#include <inttypes.h>
#include <stdio.h>

static struct error *print_bounds(char *path, const char *tables_path)
{
    SCOPED(image) struct image *image = NULL;
    TRY(image_open(path, &image));
    struct module_info module = {.kind = MODULE_FILE, .path = path, .identity = image->build_id};
    SCOPED(tables) struct module_tables *earlier = NULL, *made = NULL, *tables = NULL;
    TRY(tables_make(&module, &(image_list){&image, 1, 1}, &earlier, find_code_end, &made));
    TRY(tables_save(made, tables_path));
    TRY(tables_open(tables_path, &tables));
    FOR_EACH (function, &tables->functions.symbols)
        if (*function->name)
            printf("%" PRIu64 " %" PRIu64 " %s\n", function->start, function->end, function->name);
    return NULL;
}

int main(int count, char **arguments)
{
    SCOPED(error)
    struct error *error = count != 3 ? error_usage("usage: bounds FILE TABLES")
                                     : print_bounds(arguments[1], arguments[2]);
    if (error)
        fprintf(stderr, "bounds: %s\n", error->message);
    return error ? 1 : 0;
}
