/* A list of free blocks for each of a few sizes; a large block is a mapping of its own. */
#include "base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

enum { HEADER_SIZE = 16, SMALLEST_SIZE = 32, CLASS_COUNT = 26, SLAB_SIZE = 1 << 20 };

/* A free block serves only its own size, so past this much the big ones give their pages back. */
enum { BIG_SIZE = 32 << 10, IDLE_SIZE_LIMIT = 1 << 20 };

struct header {
    size_t size; /* with the header */
    struct header *next_free;
};

static struct {
    struct header *free_blocks[CLASS_COUNT];
    char *slab; /* its pages cost nothing until they are used */
    size_t slab_left;
    size_t idle_size; /* of all free blocks */
} heap;

/* 32, 48, 64, 96 and so on, to 192 KiB. */
static size_t class_size(size_t size_class)
{
    return (size_t)(size_class % 2 ? SMALLEST_SIZE * 3 / 2 : SMALLEST_SIZE) << size_class / 2;
}

static size_t class_of(size_t size)
{
    size_t size_class = 0;
    while (size_class < CLASS_COUNT && class_size(size_class) < size)
        size_class++;
    return size_class;
}

static void *map_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static struct header *take_small(size_t size_class)
{
    struct header *block = heap.free_blocks[size_class];
    size_t size = class_size(size_class);
    if (block) {
        heap.free_blocks[size_class] = block->next_free;
        heap.idle_size -= size;
        return block;
    }
    if (heap.slab_left < size) {
        heap.slab = map_pages(SLAB_SIZE);
        heap.slab_left = heap.slab ? SLAB_SIZE : 0;
    }
    if (!heap.slab)
        return NULL;
    heap.slab_left -= size;
    return (void *)(heap.slab + heap.slab_left);
}

static struct header *header_of(void *memory)
{
    return (void *)((char *)memory - HEADER_SIZE);
}

static void *hand_out(struct header *block, size_t size)
{
    if (!block)
        return NULL;
    block->size = size;
    return (char *)block + HEADER_SIZE;
}

/* A size that nothing can map stands for one that overflows. */
static size_t with_header(size_t size)
{
    return MIN(size, PTRDIFF_MAX) + HEADER_SIZE;
}

void *malloc(size_t size)
{
    size_t size_class = class_of(with_header(size));
    return size_class < CLASS_COUNT ? hand_out(take_small(size_class), class_size(size_class))
                                    : hand_out(map_pages(with_header(size)), with_header(size));
}

static void release_pages(char *start, size_t size)
{
    size_t page_mask = (size_t)getpagesize() - 1, lead = -(uintptr_t)start & page_mask;
    if (size > lead)
        madvise(start + lead, (size - lead) & ~page_mask, MADV_DONTNEED);
}

void free(void *memory)
{
    if (!memory)
        return;
    struct header *block = header_of(memory);
    size_t size = block->size, size_class = class_of(size);
    if (!size)
        __builtin_trap(); /* it was freed before */
    if (size_class == CLASS_COUNT) {
        munmap(block, size);
        return;
    }
    *block = (struct header){0, heap.free_blocks[size_class]};
    heap.free_blocks[size_class] = block;
    heap.idle_size += size;
    if (size >= BIG_SIZE && heap.idle_size > IDLE_SIZE_LIMIT)
        release_pages(memory, size - HEADER_SIZE);
}

void *calloc(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    void *memory = malloc(total);
    return memory && class_of(with_header(total)) < CLASS_COUNT ? memset(memory, 0, total) : memory;
}

void *realloc(void *memory, size_t size)
{
    size_t old_size = memory ? header_of(memory)->size : 0;
    if (with_header(size) <= old_size)
        return memory;
    if (class_of(old_size) == CLASS_COUNT) {
        void *pages = mremap(header_of(memory), old_size, with_header(size), MREMAP_MAYMOVE);
        return hand_out(pages == MAP_FAILED ? NULL : pages, with_header(size));
    }
    void *larger = malloc(size);
    if (larger && memory) {
        memcpy(larger, memory, old_size - HEADER_SIZE);
        free(memory);
    }
    return larger;
}
