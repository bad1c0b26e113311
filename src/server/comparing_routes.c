#include "server/comparers.h"
#include "server/routes.h"

#define COMPARING_ROUTE(name)                                                                      \
    static struct error *get_##name(struct exchange *exchange)                                     \
    {                                                                                              \
        return library_compare(exchange, compare_##name);                                          \
    }

COMPARING_ROUTE(overview)
COMPARING_ROUTE(table)
COMPARING_ROUTE(export)
COMPARING_ROUTE(flame)

const struct route comparing_routes[] = {
    {"GET", "/api/comparison", get_overview},
    {"GET", "/api/comparison/table", get_table},
    {"GET", "/api/comparison/export", get_export},
    {"GET", "/api/comparison/flame", get_flame},
    {0},
};
