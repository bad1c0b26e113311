#include "collector/perf_ring.h"

#include <sys/mman.h>
#include <unistd.h>

bool perf_ring_open(struct perf_ring *ring, const struct perf_limits *limits, int cpu, size_t size,
                    uint32_t wake_at_size)
{
    struct perf_attributes owner = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_DUMMY,
                                    .flags = PERF_DISABLED | PERF_EXCLUDE_KERNEL | PERF_WATERMARK,
                                    .wakeup_watermark = wake_at_size};
    size_t page_size = (size_t)getpagesize();
    *ring = (struct perf_ring){.fd = -1, .page_size = page_size, .size = MAX(size, page_size)};
    SCOPED(fd) int fd = perf_event_open(limits, owner, (struct perf_place){0, cpu, 0});
    if (fd < 0)
        return false;
    void *memory = mmap(NULL, page_size + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    ring->memory = memory;
    ring->fd = fd_take(&fd);
    return true;
}

void perf_ring_close(struct perf_ring *ring)
{
    if (!ring->memory)
        return;
    munmap(TAKE(ring->memory), ring->page_size + ring->size);
    fd_cleanup(&ring->fd);
}

/* One machine word of the position: enough, since a ring is far smaller than 4 GB. */
static size_t *ring_position(const struct perf_ring *ring, size_t offset)
{
    return (size_t *)(void *)(ring->memory + offset);
}

void perf_ring_note_head(struct perf_ring *ring)
{
    size_t head = __atomic_load_n(ring_position(ring, PERF_HEAD_OFFSET), __ATOMIC_ACQUIRE);
    ring->head = ring->tail + (head - (size_t)ring->tail);
}

static struct bytes ring_bytes(const struct perf_ring *ring, uint64_t position, size_t size,
                               struct buffer *scratch)
{
    const uint8_t *data = ring->memory + ring->page_size;
    size_t offset = (size_t)position & (ring->size - 1), before_end = ring->size - offset;
    if (size <= before_end)
        return (struct bytes){data + offset, size};
    scratch->size = 0;
    buffer_append(scratch, (struct bytes){data + offset, before_end});
    buffer_append(scratch, (struct bytes){data, size - before_end});
    return buffer_bytes(scratch);
}

/* Returns the body's size. Records are 8-byte aligned, so a header never wraps. */
static size_t read_header(const struct perf_ring *ring, struct perf_record *record)
{
    const uint8_t *start = ring->memory + ring->page_size + ((size_t)ring->tail & (ring->size - 1));
    struct reader header = reader_of((struct bytes){start, PERF_HEADER_SIZE});
    record->type = reader_u32(&header);
    record->misc = reader_u16(&header);
    size_t size = reader_u16(&header);
    return MAX(size, PERF_HEADER_SIZE) - PERF_HEADER_SIZE;
}

bool perf_ring_peek(const struct perf_ring *ring, size_t limit, struct buffer *scratch,
                    struct perf_record *record)
{
    if (ring->tail >= ring->head)
        return false;
    size_t size = read_header(ring, record);
    record->body = ring_bytes(ring, ring->tail + PERF_HEADER_SIZE, MIN(size, limit), scratch);
    return true;
}

void perf_ring_advance(struct perf_ring *ring)
{
    struct perf_record record;
    ring->tail += PERF_HEADER_SIZE + read_header(ring, &record);
    __atomic_store_n((uint64_t *)(void *)(ring->memory + PERF_TAIL_OFFSET), ring->tail,
                     __ATOMIC_RELEASE);
}
