/* What the ranks give to a reduction, and what must come of it. The terms use a type's sign and all of its width
 * and precision, and yet no order of evaluation rounds, and no signed integer overflows. */
#include "conformance.h"

#include <math.h>

const struct op *predefined_ops(void)
{
#define OP(code) {"MPI_" #code, MPI_##code, code}
    static struct op all[MINLOC + 2];
    const struct op ops[] = {OP(SUM),  OP(PROD), OP(MAX), OP(MIN),  OP(LAND),   OP(LOR),
                             OP(LXOR), OP(BAND), OP(BOR), OP(BXOR), OP(MAXLOC), OP(MINLOC)};
    return memcpy(all, ops, sizeof ops);
}

static int is_integer(const struct type *type) { return type->kind == SIGNED || type->kind == UNSIGNED; }
static int is_logical(const struct op *op) { return op->code >= LAND && op->code <= LXOR; }

int allows(const struct type *type, const struct op *op)
{
    if (type->index_size || op->code >= MAXLOC)
        return type->index_size && op->code >= MAXLOC;
    if (is_logical(op))
        return type->kind == LOGICAL || (is_integer(type) && type->of_c);
    if (op->code >= BAND)
        return is_integer(type) || type->kind == BYTE;
    return is_integer(type) || type->kind == REAL || (type->kind == COMPLEX && op->code <= PROD);
}

/* An element of any type: bits for integers, with their sign extended. */
struct value {
    uint64_t bits;
    long double real, imaginary;
    int index;
};

static int real_size(const struct type *type) { return type->kind == COMPLEX ? type->size / 2 : type->size; }

static struct value load_value(const struct type *type, const unsigned char *from)
{
    struct value v = {0, 0, 0, 0};
    int size = real_size(type);
    if (type->kind == REAL || type->kind == COMPLEX)
        v.real = load_real(from, size);
    else
        v.bits = load_integer(from, size, type->kind == SIGNED);
    if (type->kind == COMPLEX)
        v.imaginary = load_real(from + size, size);
    if (from += type->index_offset, type->index_size)
        v.index = type->index_kind == REAL ? (int)load_real(from, type->index_size) : (int)load_integer(from, type->index_size, 1);
    return v;
}

static void store_value(const struct type *type, unsigned char *to, struct value v)
{
    int size = real_size(type);
    if (type->kind == REAL || type->kind == COMPLEX)
        store_real(to, size, v.real);
    else
        store_integer(to, size, v.bits);
    if (type->kind == COMPLEX)
        store_real(to + size, size, v.imaginary);
    if (to += type->index_offset, type->index_size && type->index_kind == REAL)
        store_real(to, type->index_size, v.index);
    else if (type->index_size)
        store_integer(to, type->index_size, v.index);
}

static int is_less(const struct type *type, struct value a, struct value b)
{
    return type->kind == REAL ? a.real < b.real : type->kind == SIGNED ? (int64_t)a.bits < (int64_t)b.bits : a.bits < b.bits;
}

static struct value combine(const struct type *type, const struct op *op, struct value a, struct value b)
{
    struct value v = a;
    switch (op->code) {
    case SUM:
        v.bits += b.bits, v.real += b.real, v.imaginary += b.imaginary;
        return v;
    case PROD:
        v.bits *= b.bits;
        v.real = a.real * b.real - (type->kind == COMPLEX ? a.imaginary * b.imaginary : 0);
        v.imaginary = type->kind == COMPLEX ? a.real * b.imaginary + a.imaginary * b.real : 0;
        return v;
    case MAX:
    case MAXLOC:
        return is_less(type, a, b) || (!is_less(type, b, a) && b.index < a.index) ? b : a;
    case MIN:
    case MINLOC:
        return is_less(type, b, a) || (!is_less(type, a, b) && b.index < a.index) ? b : a;
    default:
        v.bits = op->code == LAND   ? a.bits && b.bits
                 : op->code == LOR  ? a.bits || b.bits
                 : op->code == LXOR ? !a.bits != !b.bits
                 : op->code == BAND ? a.bits & b.bits
                 : op->code == BOR  ? a.bits | b.bits
                                    : a.bits ^ b.bits;
        return v;
    }
}

/* Where a term stands. own differs between ranks, and shared does not. */
struct place {
    int element, rank, contributors;
    uint64_t own, shared;
};

static int leads(struct place p) { return p.element % p.contributors == p.rank; }
static int follows_leader(struct place p) { return (p.element + 1) % p.contributors == p.rank; }

static uint64_t integer_term(const struct type *type, const struct op *op, struct place p)
{
    int bits = 8 * type->size, negative = p.own >> 63;
    uint64_t top = (uint64_t)1 << (bits - 1), eighth = p.own % (top / MAX_RANKS);
    switch (op->code) {
    case SUM: /* Unsigned sums wrap round. */
        return type->kind == UNSIGNED ? p.own : negative ? -eighth : eighth;
    case PROD:
        if (type->kind == UNSIGNED)
            return leads(p) || type->size >= (int)sizeof(int) ? p.own | 1 : 1 + p.own % 3;
        eighth = leads(p) ? eighth + 1 : follows_leader(p) ? 2 + p.own % 6 : 1;
        return negative ? -eighth : eighth;
    case LAND:
    case LOR:
    case LXOR: /* True has any one bit. The leader may be alone in its opinion. */
        if (p.element % 4 == 0 ? p.own % 2 == 1 : p.element % 4 == 1 ? leads(p) : p.element % 4 == 2 ? !leads(p) : p.element % 8 == 3)
            return type->kind == LOGICAL ? 1 : top >> (p.own >> 8) % (p.own & 2 ? bits : 1);
        return 0;
    case BAND:
        return p.own | random_of(p.own) | random_of(~p.own);
    case BOR:
        return p.own & random_of(p.own) & random_of(~p.own);
    case BXOR:
        return p.own;
    default: /* Extremes, neighbours and ties, only negative ones, and any. */
        switch (p.element % 4) {
        case 0:
            return (p.own % 3 == 0 ? top : 0u) - (p.own >> 8) % 2;
        case 1:
            return p.shared ^ p.own % 3;
        default:
            return p.element % 4 == 2 ? p.own | top : p.own;
        }
    }
}

/* For sums, products and extremes. Every third element's terms differ in their upper half alone. */
static uint64_t low_term(const struct type *type, const struct op *op, struct place p)
{
    uint64_t eighth = ((uint64_t)1 << (8 * type->size - 1)) / MAX_RANKS, lower_half = ((uint64_t)1 << 4 * type->size) - 1;
    if (op->code == PROD && !leads(p))
        return follows_leader(p) ? 2 + p.own % 6 : 1;
    return (p.element % 3 ? p.own : (p.own & ~lower_half) | (p.shared & lower_half)) % eighth;
}

static int precision_of(int size)
{
    /* IBM's long double is a pair of doubles, whose last digits are not to be relied on. */
    return size == sizeof(float) ? FLT_MANT_DIG : size == sizeof(double) ? DBL_MANT_DIG : LDBL_MANT_DIG == 106 ? 96 : LDBL_MANT_DIG;
}

/* An odd whole number of that many bits, with either sign. */
static long double whole_real(uint64_t seed, int bits)
{
    long double value = 1;
    for (bits--; bits > 0; bits -= 31) {
        uint32_t limit = (uint32_t)1 << (bits < 31 ? bits : 31);
        value = value * limit + (((uint32_t)random_of(seed + bits) % limit) | 1);
    }
    return seed >> 63 ? -value : value;
}

/* A power of two: one, a fraction, one beyond the next narrower type's range, or one that makes subnormal numbers. */
static long double scale_for(int size, int element)
{
    int wider_than_double = size != sizeof(float) && size != sizeof(double) && LDBL_MAX_EXP > DBL_MAX_EXP;
    switch (element % 5) {
    case 1:
        return 0x1p-20L;
    case 2:
        return size == sizeof(float) ? 0x1p90L : wider_than_double ? (long double)0x1p1000 * 0x1p500 : 0x1p800L;
    case 3:
        return size == sizeof(float) ? 0x1p-149L : size == sizeof(double) ? 0x1p-1074L : 0x1p-400L;
    }
    return 1;
}

static struct value real_term(const struct type *type, const struct op *op, struct place p)
{
    struct value v = {0, 0, 0, 0};
    int size = real_size(type), precision = precision_of(size), bits = precision - 3;
    long double scale = scale_for(size, p.element);
    if (op->code > PROD) { /* Neighbours in the last digit and ties, only negative ones, an infinity, and any. */
        precision = p.element % 5 == 3 ? bits : precision; /* So that it is subnormal. */
        v.real = p.element % 4 == 1 ? whole_real(p.shared, precision) : whole_real(p.element % 4 == 2 ? p.own | (uint64_t)1 << 63 : p.own, precision);
        if (p.element % 4 == 1)
            v.real += (v.real < 0 ? 1 : -1) * (int)(p.own % 3);
        v.real = p.element % 16 == 3 && leads(p) ? (p.element % 32 == 3 ? INFINITY : -INFINITY) : v.real * scale;
    } else if (op->code == SUM || leads(p)) {
        v.real = whole_real(p.own, bits) * scale;
        v.imaginary = type->kind == COMPLEX ? whole_real(random_of(p.own), bits) * scale : 0;
    } else if (follows_leader(p)) {
        v.real = type->kind == COMPLEX ? 1 : 3, v.imaginary = type->kind == COMPLEX ? 2 : 0;
    } else {
        *(type->kind == COMPLEX && p.own & 2 ? &v.imaginary : &v.real) = p.own & 1 ? -1 : 1;
    }
    return v;
}

void make_terms(struct terms *terms, const struct type *type, const struct op *op, int contributors, enum range range)
{
    memset(terms->of, 0, contributors * sizeof *terms->of), memset(terms->up_to, 0, contributors * sizeof *terms->up_to);
    terms->type = type, terms->op = op;
    with(type->name, op->name);
    for (int i = 0; i < PERIOD; i++) {
        struct value result = {0, 0, 0, 0};
        for (int rank = 0; rank < contributors; rank++) {
            struct place p = {i, rank, contributors, random_of(100 * i + rank + 1), random_of(100 * i)};
            struct value term = {0, 0, 0, 0};
            unsigned char *stored = terms->of[rank] + i * type->extent;
            if (type->kind == REAL || type->kind == COMPLEX)
                term = real_term(type, op, p);
            else
                term.bits = range == LOW_RANGE ? low_term(type, op, p) : integer_term(type, op, p);
            /* A tie goes to the least index, which is not the least rank's. Fortran's real pairs hold 24 bits. */
            term.index = (int)(random_of(p.own) % (1 << 20)) * MAX_RANKS + rank - (i % 2 << 22);
            store_value(type, stored, term);
            term = load_value(type, stored);
            result = rank ? combine(type, op, result, term) : term;
            store_value(type, terms->up_to[rank] + i * type->extent, result);
        }
    }
}

void make_any_terms(struct terms *terms, const struct type *type, int contributors)
{
    const struct op *op = predefined_ops();
    while (!allows(type, op))
        op++;
    make_terms(terms, type, op, contributors, FULL_RANGE);
}

void fill_with_terms(const struct terms *terms, int rank, void *buffer, int count)
{
    int extent = terms->type->extent;
    for (int i = 0; i < count; i += PERIOD)
        memcpy((char *)buffer + (size_t)i * extent, terms->of[rank], (count - i < PERIOD ? count - i : PERIOD) * extent);
}

static const char *show_value(const struct type *type, struct value v, char *text, size_t room)
{
    int length = type->kind == COMPLEX  ? snprintf(text, room, "(%La, %La)", v.real, v.imaginary)
                 : type->kind == REAL   ? snprintf(text, room, "%La", v.real)
                 : type->kind == SIGNED ? snprintf(text, room, "%lld", (long long)v.bits)
                                        : snprintf(text, room, "0x%llx", (unsigned long long)v.bits);
    if (type->index_size)
        snprintf(text + length, room - length, " at index %d", v.index);
    return text;
}

/* Equal values may differ in their padding, or in the sign of a zero. */
static int expect_element(const struct terms *terms, int last, const unsigned char *got, int element)
{
    const struct type *type = terms->type;
    struct value g = load_value(type, got), w = load_value(type, terms->up_to[last] + element % PERIOD * type->extent);
    char got_text[128], want_text[128];
    if (last == 0 && is_logical(terms->op)) /* One term alone need not be turned into 1. */
        g.bits = g.bits != 0, w.bits = w.bits != 0;
    if (g.bits == w.bits && g.real == w.real && g.imaginary == w.imaginary && g.index == w.index)
        return 1;
    wrong("element %d is %s, and should be %s", element, show_value(type, g, got_text, sizeof got_text),
          show_value(type, w, want_text, sizeof want_text));
    return 0;
}

int expect_result(const struct terms *terms, int last, const void *got, int first, int count)
{
    size_t extent = terms->type->extent;
    for (int done = 0, run; done < count; done += run) {
        const unsigned char *from = (const unsigned char *)got + done * extent;
        int start = (first + done) % PERIOD;
        run = count - done < PERIOD - start ? count - done : PERIOD - start;
        if (!same_bytes(from, terms->up_to[last] + start * extent, run * extent))
            for (int i = 0; i < run; i++)
                if (!expect_element(terms, last, from + i * extent, first + done + i))
                    return 0;
    }
    return 1;
}
