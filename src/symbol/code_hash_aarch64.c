/* An address takes two instructions here: ADRP gives its page, and a later addition, load or store
 * its low 12 bits. Compilers also reach several variables by offsets from one such address, the
 * anchor. To find these numbers, we follow first the pages and then the anchors through registers
 * and the stack. */
#include "symbol/code_hash.h"

#define NOP 0xd503201fU

enum { INSTRUCTION_SIZE = 4, PAGE_BITS = 12, MOST_PASSES = 16 };
enum { SP = 31, REGISTERS = 32, STACK_SLOTS = 96, NOWHERE = REGISTERS + STACK_SLOTS };
enum { CALLER_SAVED = (1 << 19) - 1 };

/* A bit for each register, and each of the first words on the stack, that may hold an address. */
typedef unsigned __int128 places;

struct step {
    places held; /* before the instruction */
    uint32_t word;
    uint32_t number; /* padding aside */
    bool is_target;  /* of a direct branch */
    bool is_source;  /* of the addresses that are being followed */
    bool takes_low_bits;
};

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    int64_t sign = 1 << (count - 1);
    return (bits(word, lowest, count) ^ sign) - sign;
}

static bool is_padding(uint32_t word)
{
    return word == NOP || !word;
}

static bool is_adr_or_adrp(uint32_t word)
{
    return (word & 0x1f000000) == 0x10000000;
}

static bool is_call(uint32_t word)
{
    return (word & 0xfc000000) == 0x94000000 || (word & 0xfeff0000) == 0xd63f0000;
}

static bool is_computed_jump(uint32_t word)
{
    return (word & 0xfeff0000) == 0xd61f0000;
}

static bool falls_through(uint32_t word)
{
    return (word & 0xfc000000) != 0x14000000 && !is_computed_jump(word) &&
           (word & 0xffff0000) != 0xd65f0000; /* RET */
}

static bool adds_immediate(uint32_t word)
{
    return (word & 0xffc00000) == 0x91000000;
}

static bool has_unsigned_offset(uint32_t word)
{
    return (word & 0x3b000000) == 0x39000000;
}

/* The bits of a direct branch that hold its distance; 0 for anything else. */
static uint32_t distance_mask(uint32_t word)
{
    if ((word & 0x7c000000) == 0x14000000) /* B, BL */
        return 0x03ffffff;
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* B.cond, CBZ */
        return 0x00ffffe0;
    return (word & 0x7e000000) == 0x36000000 ? 0x0007ffe0 : 0; /* TBZ */
}

/* An index, which is past the end if the instruction is no branch within the function. */
static uint64_t target_of(uint32_t word, size_t index)
{
    uint32_t mask = distance_mask(word);
    if (!mask)
        return CODE_HASH_OUTSIDE;
    return index + (uint64_t)signed_bits(word, (unsigned)__builtin_ctz(mask),
                                         (unsigned)__builtin_popcount(mask));
}

/* What ADR or ADRP gives. */
static uint64_t address_of(uint32_t word, uint64_t elf_address)
{
    uint64_t distance = (uint64_t)signed_bits(word, 5, 19) << 2 | bits(word, 29, 2);
    return word >> 31 ? ((elf_address >> PAGE_BITS) + distance) << PAGE_BITS
                      : elf_address + distance;
}

static bool holds(places held, unsigned place)
{
    return place < NOWHERE && (held >> place & 1);
}

static places with(places held, unsigned place, bool is_address)
{
    if (place >= NOWHERE || place == SP)
        return held;
    return (held & ~((places)1 << place)) | (places)is_address << place;
}

static places after_load_or_store(places held, uint32_t word)
{
    bool is_pair = bits(word, 27, 3) == 5;
    bool is_load = is_pair ? bits(word, 22, 1) : bits(word, 22, 2) != 0;
    int64_t slot = -1;
    if (bits(word, 5, 5) == SP && (word & 0xff800000) == 0xf9000000) /* of whole registers */
        slot = bits(word, 10, 12);
    else if (bits(word, 5, 5) == SP && (word & 0xff800000) == 0xa9000000)
        slot = signed_bits(word, 15, 7);
    for (unsigned i = 0; i <= is_pair; i++) {
        unsigned reg = bits(word, i ? 10 : 0, 5);
        unsigned place = slot < 0 ? NOWHERE : REGISTERS + (unsigned)slot + i;
        held = is_load ? with(held, reg, holds(held, place)) : with(held, place, holds(held, reg));
    }
    return held;
}

static places held_after(const struct step *step)
{
    places held = step->held;
    uint32_t word = step->word;
    unsigned result = bits(word, 0, 5);
    if (step->is_source)
        return with(held, result, true);
    if (is_call(word))
        return held & ~(places)CALLER_SAVED;
    if ((word & 0xffe0ffe0) == 0xaa0003e0) /* MOV */
        return with(held, result, holds(held, bits(word, 16, 5)));
    if ((word & 0x0e000000) == 0x08000000) /* of general registers */
        return after_load_or_store(held, word);
    bool is_conditional_compare = (word & 0x1fe00000) == 0x1a400000;
    bool calculates = bits(word, 26, 3) == 4 || bits(word, 25, 3) == 5;
    return calculates && !is_conditional_compare ? with(held, result, false) : held;
}

static bool join(places *known, places more)
{
    bool grows = more & ~*known;
    *known |= more;
    return grows;
}

static void follow_addresses(struct step *steps, size_t count)
{
    places at_computed_jumps = 0;
    bool has_grown = true;
    for (int pass = 0; has_grown && pass < MOST_PASSES; pass++) {
        has_grown = false;
        places held = 0;
        bool is_reached = true;
        for (size_t i = 0; i < count; i++) {
            struct step *step = &steps[i];
            is_reached |= step->is_target;
            if (is_padding(step->word) && !is_reached)
                continue;
            /* What nothing else leads to is a case of a switch. */
            step->held |= is_reached ? held : at_computed_jumps;
            held = held_after(step);
            uint64_t target = target_of(step->word, i);
            if (target < count)
                has_grown |= join(&steps[target].held, held) && target <= i;
            if (is_computed_jump(step->word))
                has_grown |= join(&at_computed_jumps, held);
            is_reached = falls_through(step->word);
            held = is_reached ? held : 0;
        }
    }
}

static bool offsets_address(const struct step *step)
{
    return (adds_immediate(step->word) || has_unsigned_offset(step->word)) &&
           holds(step->held, bits(step->word, 5, 5));
}

static void find_low_bits_and_anchors(struct step *steps, size_t count, uint64_t start)
{
    /* Linkers turn some ADRP into ADR, to avoid a fault of the Cortex-A53. */
    for (size_t i = 0; i < count; i++) {
        uint64_t address = address_of(steps[i].word, start + i * INSTRUCTION_SIZE);
        steps[i].is_source =
            is_adr_or_adrp(steps[i].word) && !bits((uint32_t)address, 0, PAGE_BITS);
    }
    follow_addresses(steps, count);
    for (struct step *step = steps; step < steps + count; step++) {
        step->takes_low_bits = offsets_address(step);
        step->is_source = step->takes_low_bits && adds_immediate(step->word);
        step->held = 0;
    }
    follow_addresses(steps, count);
}

/* The float or double that an instruction loads from the page of an ADRP just before it; or 0. */
static uint64_t constant_of(const struct code *code, const struct step *steps, size_t index)
{
    enum { FARTHEST_ADRP = 8 };
    uint32_t word = steps[index].word;
    if ((word & 0xbfc00000) != 0xbd400000)
        return 0;
    size_t size = bits(word, 30, 1) ? sizeof(double) : sizeof(float);
    for (size_t i = index; i && index - i < FARTHEST_ADRP && !steps[i].is_target;) {
        uint32_t earlier = steps[--i].word;
        if (is_adr_or_adrp(earlier) && bits(earlier, 0, 5) == bits(word, 5, 5)) {
            uint64_t page = address_of(earlier, code->start + i * INSTRUCTION_SIZE);
            return code_constant_at(code, page + bits(word, 10, 12) * size, size);
        }
    }
    return 0;
}

static uint32_t without_address(const struct step *step)
{
    uint32_t word = step->word;
    if (is_adr_or_adrp(word))
        return word & 0x1f00001f;
    if ((word & 0x3b000000) == 0x18000000) /* a load of a literal */
        return word & 0xff00001f;
    bool is_stride = adds_immediate(word) && bits(word, 0, 5) == bits(word, 5, 5);
    if (step->takes_low_bits || (offsets_address(step) && !is_stride))
        return word & 0xffc003ff;
    return word & ~distance_mask(word);
}

uint64_t code_hash_aarch64(const struct code *code)
{
    struct cursor bytes = code->bytes;
    size_t count = bytes.size / INSTRUCTION_SIZE;
    AUTO_FREE struct step *steps = xcalloc(count, sizeof *steps);
    for (uint32_t i = 0, number = 0; i < count; i++) {
        steps[i].word = cursor_u32(&bytes);
        steps[i].number = number;
        number += !is_padding(steps[i].word);
        uint64_t target = target_of(steps[i].word, i);
        if (target < count)
            steps[target].is_target = true;
    }
    find_low_bits_and_anchors(steps, count, code->start);

    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_padding(steps[i].word))
            continue;
        uint64_t target = target_of(steps[i].word, i);
        hash = code_hash_add(hash, without_address(&steps[i]));
        hash = code_hash_add(hash, target < count ? steps[target].number : CODE_HASH_OUTSIDE);
        if (steps[i].takes_low_bits)
            hash = code_hash_add(hash, constant_of(code, steps, i));
    }
    return hash;
}
