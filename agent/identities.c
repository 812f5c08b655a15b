#include "agent/identities.h"

#include "agent/seen.h"
#include "agent/works.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    KERNELS = 4096,
    PROBES = 4,
    EXAMPLES = 1024,
    EXAMPLE_PROBES = 16,
    WORDS_PER_MASK = 32, /* a mask has a bit for each half of a word */
    MASKS = ARGUMENT_WORDS / WORDS_PER_MASK,
    LARGEST_SIZE_BITS = 28, /* text, floats and negative numbers are larger */
    LOW_HALF = 1,
    HIGH_HALF = 2,
    BOTH_HALVES = LOW_HALF | HIGH_HALF,
};

struct kernel {
    _Atomic uint64_t key;
    _Atomic uint64_t left_out[MASKS];
};

struct example {
    uint64_t key, identity;
    bool is_strict; /* its work may hang on a word that is 0 or huge, as on a mask or a stride */
    struct argument_copy copy;
};

/* The lock guards all changes, and the examples. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kernel kernels[KERNELS];
static struct example examples[EXAMPLES];
static uint64_t example_kernels[EXAMPLES]; /* apart, so that a search touches few pages */

/* Returns the kernel's slot, or else the one that would hold it. */
static struct kernel *slot_of(uint64_t key)
{
    for (size_t probe = 0; probe < PROBES; probe++) {
        struct kernel *kernel = &kernels[key % KERNELS ^ probe];
        uint64_t found = atomic_load_explicit(&kernel->key, memory_order_acquire);
        if (found == key || !found)
            return kernel;
    }
    return &kernels[key % KERNELS];
}

static uint64_t stir(uint64_t lane, uint64_t word)
{
    lane = (lane ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return lane << 29 | lane >> 35;
}

/* This runs in every launch of a library, on up to 4 KiB. Two lanes keep the multiplier busy. */
static uint64_t hash_of(const struct argument_copy *copy, const struct kernel *kernel)
{
    static const uint64_t kept[] = {[0] = UINT64_MAX,
                                    [LOW_HALF] = UINT64_MAX << 32,
                                    [HIGH_HALF] = UINT32_MAX,
                                    [BOTH_HALVES] = 0};
    uint64_t first = work_hash(1, copy->grid, sizeof copy->grid);
    uint64_t second = work_hash(2, copy->block, sizeof copy->block);
    uint64_t mask = 0;
    for (uint32_t i = 0, count = argument_words(copy); i < count; i++, mask >>= 2) {
        if (kernel && i % WORDS_PER_MASK == 0)
            mask =
                atomic_load_explicit(&kernel->left_out[i / WORDS_PER_MASK], memory_order_relaxed);
        uint64_t stirred = stir(first, copy->words[i] & kept[mask & BOTH_HALVES]);
        first = second;
        second = stirred;
    }
    return seen_mix(first, second);
}

uint64_t identities_fingerprint(const struct argument_copy *copy)
{
    return hash_of(copy, NULL);
}

uint64_t identities_of(uint64_t kernel, const struct argument_copy *copy)
{
    const struct kernel *slot = slot_of(kernel);
    uint64_t hash = hash_of(copy, slot->key == kernel ? slot : NULL);
    return works_identity(seen_mix(hash, kernel));
}

/* Returns whether they were still in. */
static bool leave_out(struct kernel *kernel, uint32_t word, uint64_t halves)
{
    uint64_t bits = halves << 2 * (word % WORDS_PER_MASK);
    _Atomic uint64_t *mask = &kernel->left_out[word / WORDS_PER_MASK];
    return (*mask & bits) != bits && (atomic_fetch_or(mask, bits) & bits) != bits;
}

/* Two sizes side by side can look like an address, but hardly like one this high that is mapped.
 * The driver maps the GPU's addresses too. Asking msync touches no page. */
static bool is_address(uint64_t word)
{
    enum {
        LOWEST_BITS = 44,
        ADDRESS_BITS = 48,
        SIZE_BITS = 20,
    };
    uintptr_t page = word - word % (uint64_t)sysconf(_SC_PAGESIZE);
    return word >> LOWEST_BITS && !(word >> ADDRESS_BITS) && (uint32_t)word >> SIZE_BITS &&
           msync((void *)page, 1, MS_ASYNC) == 0; /* NOLINT(performance-no-int-to-ptr) */
}

static struct kernel *meet(uint64_t key, const struct argument_copy *copy)
{
    struct kernel *kernel = slot_of(key);
    if (kernel->key == key)
        return kernel;
    kernel->key = 0;
    for (size_t i = 0; i < MASKS; i++)
        kernel->left_out[i] = 0;
    for (uint32_t i = 0; i < argument_words(copy); i++)
        if (is_address(copy->words[i]))
            leave_out(kernel, i, BOTH_HALVES);
    kernel->key = key;
    return kernel;
}

void identities_meet(uint64_t kernel, const struct argument_copy *copy)
{
    pthread_mutex_lock(&lock);
    meet(kernel, copy);
    pthread_mutex_unlock(&lock);
}

static uint64_t halves_that_differ(uint64_t a, uint64_t b)
{
    return ((uint32_t)(a ^ b) ? LOW_HALF : 0) | ((a ^ b) >> 32 ? HIGH_HALF : 0);
}

static void leave_out_differences(struct kernel *kernel, const struct argument_copy *example,
                                  const struct argument_copy *copy)
{
    bool has_changed = false;
    for (uint32_t i = 0; i < argument_words(copy); i++) {
        if (!leave_out(kernel, i, halves_that_differ(example->words[i], copy->words[i])))
            continue;
        has_changed = true;
        if (is_address(example->words[i]) && is_address(copy->words[i]))
            leave_out(kernel, i, BOTH_HALVES);
    }
    for (size_t i = 0; has_changed && i < EXAMPLES; i++) {
        if (example_kernels[i] != kernel->key)
            continue;
        uint64_t before = examples[i].identity;
        examples[i].identity = identities_of(kernel->key, &examples[i].copy);
        works_carry_over(before, examples[i].identity);
    }
}

/* Two examples that took each other's place would never be compared. */
static size_t place_of_example(uint64_t key)
{
    for (size_t probe = 0; probe < EXAMPLE_PROBES; probe++) {
        size_t place = key % EXAMPLES ^ probe;
        if (!example_kernels[place] || examples[place].key == key)
            return place;
    }
    return key % EXAMPLES;
}

void identities_compare(uint64_t kernel, uint64_t signature, const struct argument_copy *copy,
                        const struct record_work *sizes)
{
    uint64_t key = work_hash(seen_mix(kernel, signature), copy->grid, sizeof copy->grid);
    pthread_mutex_lock(&lock);
    size_t place = place_of_example(key);
    struct example *example = &examples[place];
    struct kernel *slot = meet(kernel, copy);
    if (example->key == key)
        leave_out_differences(slot, &example->copy, copy);
    example_kernels[place] = kernel;
    example->key = key;
    example->identity = identities_of(kernel, copy);
    example->is_strict = sizes->kind == WORK_ATTENTION ||
                         (sizes->kind == WORK_MATMUL && sizes->batch > 1) ||
                         (sizes->m | sizes->n | sizes->k) >> LARGEST_SIZE_BITS;
    memcpy(&example->copy, copy,
           offsetof(struct argument_copy, words) + argument_words(copy) * sizeof *copy->words);
    pthread_mutex_unlock(&lock);
}

/* No size is 0, and those of an example that is not strict are small. */
static bool may_be_sizes(uint32_t in_example, uint32_t in_launch)
{
    return in_example && !(in_example >> LARGEST_SIZE_BITS) && in_launch;
}

static bool may_differ_in_size(const struct kernel *kernel, const struct argument_copy *example,
                               const struct argument_copy *copy)
{
    if (memcmp(example->grid, copy->grid, sizeof copy->grid) != 0 ||
        memcmp(example->block, copy->block, sizeof copy->block) != 0)
        return true;
    for (uint32_t i = 0; i < argument_words(copy); i++) {
        uint64_t a = example->words[i];
        uint64_t b = copy->words[i];
        uint64_t halves = halves_that_differ(a, b) &
                          ~(kernel->left_out[i / WORDS_PER_MASK] >> 2 * (i % WORDS_PER_MASK));
        if (((halves & LOW_HALF && may_be_sizes((uint32_t)a, (uint32_t)b)) ||
             (halves & HIGH_HALF && may_be_sizes((uint32_t)(a >> 32), (uint32_t)(b >> 32)))) &&
            !is_address(b))
            return true;
    }
    return false;
}

void identities_match(uint64_t kernel, const struct argument_copy *copy)
{
    bool has_matched = false;
    pthread_mutex_lock(&lock);
    struct kernel *slot = meet(kernel, copy);
    for (size_t i = 0; !has_matched && i < EXAMPLES; i++) {
        has_matched = example_kernels[i] == kernel && !examples[i].is_strict &&
                      !may_differ_in_size(slot, &examples[i].copy, copy);
        if (has_matched)
            leave_out_differences(slot, &examples[i].copy, copy);
    }
    pthread_mutex_unlock(&lock);
}
