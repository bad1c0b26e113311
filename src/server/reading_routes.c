#include "server/readers.h"
#include "server/routes.h"

#define READING_ROUTE(name)                                                                        \
    static struct error *get_##name(struct exchange *exchange)                                     \
    {                                                                                              \
        return library_read(exchange, read_##name);                                                \
    }

READING_ROUTE(overview)
READING_ROUTE(summary)
READING_ROUTE(listing)
READING_ROUTE(export)
READING_ROUTE(outline)
READING_ROUTE(stacks)
READING_ROUTE(flame)
READING_ROUTE(timeline)

const struct route reading_routes[] = {
    {"GET", "/api/overview", get_overview},
    {"GET", "/api/summary", get_summary},
    {"GET", "/api/listing", get_listing},
    {"GET", "/api/export", get_export},
    {"GET", "/api/outline", get_outline},
    {"GET", "/api/stacks", get_stacks},
    {"GET", "/api/flame", get_flame},
    {"GET", "/api/timeline", get_timeline},
    {0},
};
