/* The fields are where nvdisasm shows them for small kernels on sm_75, sm_90 and sm_120. */
#include "collector/sass.h"

#include "base/array.h"
#include "base/map.h"

#define KIND_BIT(kind) (1U << (kind))
#define WRITES (KIND_BIT(INSTRUCTION_STORE) | KIND_BIT(INSTRUCTION_ATOMIC))
#define OFF_CHIP (WRITES | KIND_BIT(INSTRUCTION_LOAD) | KIND_BIT(INSTRUCTION_LOCAL))

/* A branch or an exit that no predicate guards has these bits. */
#define ALWAYS_LOW_MASK UINT64_C(0x30000fe00)
#define ALWAYS_LOW UINT64_C(0x7800)
#define ALWAYS_HIGH_MASK UINT64_C(0xf800000)
#define ALWAYS_HIGH UINT64_C(0x3800000)

enum {
    /* In the second word. */
    RESULT_SCOREBOARD_SHIFT = 46,
    OPERAND_SCOREBOARD_SHIFT = 49, /* held until the operands have been read */
    WAITS_SHIFT = 52,
    SCOREBOARD_MASK = 7,
    SCOREBOARDS = 6,

    /* A branch's distance, in words of four bytes. Later GPUs keep its lowest byte apart. */
    DISTANCE_SHIFT = 34,
    DISTANCE_BITS = 30,
    LOW_DISTANCE_SHIFT = 16,
    SPLIT_DISTANCE_ARCHITECTURE = 90,

    SHIFTED_COPY_ARCHITECTURE = 100, /* from here on, LDGSTS has other codes for its widths */
    LONGEST_WALK = 2048,
};

/* Returns NONE if that is outside the code. */
static uint32_t target_of(const struct sass *sass, uint32_t branch)
{
    uint64_t low = sass->instructions[branch].low;
    int64_t words = (int64_t)(low >> DISTANCE_SHIFT) - (int64_t)(low >> 63 << DISTANCE_BITS);
    if (sass->architecture >= SPLIT_DISTANCE_ARCHITECTURE)
        words = words * 256 + (uint8_t)(low >> LOW_DISTANCE_SHIFT);
    int64_t target = branch + 1 + words / 4;
    return target >= 0 && target < sass->count ? (uint32_t)target : NONE;
}

struct sass sass_read(const void *code, size_t size, int architecture)
{
    size_t count = size / sizeof(struct instruction);
    struct sass sass = {.instructions = memory_copy(code, count, sizeof(struct instruction)),
                        .count = (uint32_t)count,
                        .architecture = architecture,
                        .first_jump = indices_of_none(count),
                        .next_jump = indices_of_none(count),
                        .visits = memory_zeroed(count, sizeof(uint32_t))};
    for (uint32_t index = 0; index < count; index++) {
        bool is_branch = instruction_role(sass.instructions[index]) == ROLE_BRANCH;
        uint32_t target = is_branch ? target_of(&sass, index) : NONE;
        if (target == NONE)
            continue;
        sass.next_jump[index] = sass.first_jump[target];
        sass.first_jump[target] = index;
    }
    return sass;
}

void sass_free(struct sass *sass)
{
    free(sass->instructions);
    free(sass->first_jump);
    free(sass->next_jump);
    free(sass->visits);
}

enum instruction_kind sass_kind(const struct sass *sass, uint32_t index)
{
    switch (instruction_role(sass->instructions[index])) {
    case ROLE_FIRST_TENSOR:
        return sass->architecture == FIRST_TENSOR_ARCHITECTURE ? INSTRUCTION_TENSOR
                                                               : INSTRUCTION_OTHER;
    case ROLE_TENSOR:
    case ROLE_DOUBLE_TENSOR:
        return INSTRUCTION_TENSOR;
    case ROLE_HALF:
    case ROLE_FLOAT:
    case ROLE_FLOAT_MULTIPLY_ADD:
        return INSTRUCTION_FLOAT;
    case ROLE_DOUBLE:
    case ROLE_DOUBLE_PRODUCT:
    case ROLE_DOUBLE_COMPARISON:
    case ROLE_CONVERSION:
        return INSTRUCTION_DOUBLE;
    case ROLE_GLOBAL_LOAD:
    case ROLE_TEXTURE:
    case ROLE_COPY_TO_SHARED:
        return INSTRUCTION_LOAD;
    case ROLE_GLOBAL_STORE:
        return INSTRUCTION_STORE;
    case ROLE_ATOMIC:
        return INSTRUCTION_ATOMIC;
    case ROLE_LOCAL_LOAD:
    case ROLE_LOCAL_STORE:
        return INSTRUCTION_LOCAL;
    case ROLE_SHARED:
    case ROLE_SHARED_MATRIX:
        return INSTRUCTION_SHARED;
    case ROLE_SHARED_ATOMIC:
        return INSTRUCTION_SHARED_ATOMIC;
    case ROLE_BARRIER:
        return INSTRUCTION_BARRIER;
    case ROLE_NONE:
    case ROLE_FLOAT_COMPARISON:
    case ROLE_FROM_INTEGER: /* a division of longs has one too */
    case ROLE_COPY_WAIT:
    case ROLE_BRANCH:
    case ROLE_LEAVE:
        break;
    }
    return INSTRUCTION_OTHER;
}

uint8_t sass_access_bytes(const struct sass *sass, uint32_t index)
{
    static const uint8_t bytes[WIDTH_MASK + 1] = {1, 1, 2, 2, 4, 8, 16, 16};
    static const uint8_t of_shifted_copy[WIDTH_MASK + 1] = {4, 4, 8, 8, 16, 16, 16, 16};
    struct instruction instruction = sass->instructions[index];
    unsigned width = instruction.high >> WIDTH_SHIFT & WIDTH_MASK;
    switch (instruction_role(instruction)) {
    case ROLE_COPY_TO_SHARED:
        return (sass->architecture >= SHIFTED_COPY_ARCHITECTURE ? of_shifted_copy : bytes)[width];
    case ROLE_GLOBAL_LOAD:
    case ROLE_GLOBAL_STORE:
    case ROLE_LOCAL_LOAD:
    case ROLE_LOCAL_STORE:
    case ROLE_SHARED:
        return bytes[width];
    /* The widths of the rest are not decoded; these are the usual ones. */
    case ROLE_SHARED_MATRIX:
        return 16;
    case ROLE_TEXTURE:
    case ROLE_ATOMIC:
    case ROLE_SHARED_ATOMIC:
        return 4;
    default:
        return 0;
    }
}

/* Whether the next instruction can run straight after this one. */
static bool falls_through(const struct sass *sass, uint32_t index)
{
    struct instruction instruction = sass->instructions[index];
    enum role role = instruction_role(instruction);
    return (role != ROLE_BRANCH && role != ROLE_LEAVE) ||
           (instruction.low & ALWAYS_LOW_MASK) != ALWAYS_LOW ||
           (instruction.high & ALWAYS_HIGH_MASK) != ALWAYS_HIGH;
}

static bool waits_for(const struct sass *sass, uint32_t index, unsigned scoreboard)
{
    return sass->instructions[index].high >> (WAITS_SHIFT + scoreboard) & 1;
}

/* What a walk looks for: those that take a scoreboard, or else the nearest on each path. */
struct search {
    unsigned kinds;
    unsigned shift; /* of the field that names the scoreboard; 0 for none */
    unsigned scoreboard;
};

struct walk {
    uint32_t queue[LONGEST_WALK];
    size_t count;
};

static void visit(struct sass *sass, struct walk *walk, uint32_t index)
{
    if (sass->visits[index] != sass->walks && walk->count < LONGEST_WALK)
        walk->queue[walk->count++] = index;
    sass->visits[index] = sass->walks;
}

static void visit_predecessors(struct sass *sass, struct walk *walk, uint32_t index)
{
    if (index && falls_through(sass, index - 1))
        visit(sass, walk, index - 1);
    for (uint32_t jump = sass->first_jump[index]; jump != NONE; jump = sass->next_jump[jump])
        visit(sass, walk, jump);
}

/* Adds to the `count` that are blamed already, and returns their new number. */
static size_t walk_back(struct sass *sass, uint32_t from, struct search search, uint32_t *blamed,
                        size_t count)
{
    struct walk walk;
    walk.count = 0;
    sass->walks++;
    visit_predecessors(sass, &walk, from);
    for (size_t at = 0; at < walk.count && count < MOST_BLAMED; at++) {
        uint32_t index = walk.queue[at];
        bool is_found = search.kinds & KIND_BIT(sass_kind(sass, index)) &&
                        (!search.shift || (sass->instructions[index].high >> search.shift &
                                           SCOREBOARD_MASK) == search.scoreboard);
        if (is_found)
            blamed[count++] = index;
        if (!(search.shift ? waits_for(sass, index, search.scoreboard) : is_found))
            visit_predecessors(sass, &walk, index);
    }
    return count;
}

/* A result comes later than the operands are read, so it is the likelier reason. */
static size_t find_holders(struct sass *sass, uint32_t index, unsigned kinds, uint32_t *blamed)
{
    static const unsigned shifts[] = {RESULT_SCOREBOARD_SHIFT, OPERAND_SCOREBOARD_SHIFT};
    size_t count = 0;
    for (size_t i = 0; !count && i < COUNT_OF(shifts); i++) {
        struct search search = {.kinds = kinds, .shift = shifts[i]};
        for (; search.scoreboard < SCOREBOARDS; search.scoreboard++)
            if (waits_for(sass, index, search.scoreboard))
                count = walk_back(sass, index, search, blamed, count);
    }
    return count;
}

static size_t find_nearest(struct sass *sass, uint32_t index, unsigned kinds, uint32_t *blamed)
{
    return walk_back(sass, index, (struct search){.kinds = kinds}, blamed, 0);
}

static size_t find_reasons(struct sass *sass, uint32_t index, enum warp_state state,
                           uint32_t *blamed)
{
    switch (state) {
    case WARP_LONG_SCOREBOARD:
        return instruction_role(sass->instructions[index]) == ROLE_COPY_WAIT
                   ? find_nearest(sass, index, KIND_BIT(INSTRUCTION_LOAD), blamed)
                   : find_holders(sass, index, OFF_CHIP, blamed);
    case WARP_SHORT_SCOREBOARD:
        return find_holders(sass, index, ~OFF_CHIP, blamed);
    case WARP_DRAIN: /* it is sampled just past its exit */
        return find_nearest(
            sass, index - (index && instruction_role(sass->instructions[index - 1]) == ROLE_LEAVE),
            WRITES, blamed);
    case WARP_MEMBAR:
        return find_nearest(sass, index, WRITES, blamed);
    case WARP_BARRIER:
        return find_nearest(sass, index, KIND_BIT(INSTRUCTION_BARRIER), blamed);
    case WARP_GMMA:
        return sass_kind(sass, index) == INSTRUCTION_TENSOR
                   ? 0
                   : find_nearest(sass, index, KIND_BIT(INSTRUCTION_TENSOR), blamed);
    case WARP_WAIT: /* the instruction before says for how long */
        return find_nearest(sass, index, ~0U, blamed);
    default:
        return 0;
    }
}

size_t sass_blame(struct sass *sass, uint32_t index, enum warp_state state,
                  uint32_t blamed[MOST_BLAMED])
{
    size_t count = find_reasons(sass, index, state, blamed);
    if (!count)
        blamed[count++] = index;
    return count;
}
