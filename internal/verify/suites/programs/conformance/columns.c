/* Collectives on the columns of a matrix. Their type has less extent than it spans, so each rank's block lies within the others'. */
#include "conformance.h"

enum { MOST_ROWS = 2300 };

struct matrix {
    MPI_Datatype type, types[MAX_RANKS], integers[MAX_RANKS];
    /* The columns begin so many integers after the address that the calls get. */
    int rows, shift;
    int ones[MAX_RANKS], places[MAX_RANKS], bytes[MAX_RANKS], lengths[MAX_RANKS], flat_places[MAX_RANKS], flat_bytes[MAX_RANKS];
};

static int entry(int from, int to, int row) { return 1 + (row * MAX_RANKS + from) * MAX_RANKS + to; }

static void call_on_columns(const struct matrix *m, enum exchange kind, enum form f, int in_place, int *matrix, int *flat, int root)
{
    const void *out = in_place ? MPI_IN_PLACE : flat;
#define ONE_COLUMN matrix, 1, m->type
#define EACH_COLUMN matrix, m->ones, m->places, m->type
    if (kind == GATHER)
        COLLECTIVE(f, Gather, Igather, out, m->rows, MPI_INT, ONE_COLUMN, root, world);
    else if (kind == GATHERV)
        COLLECTIVE(f, Gatherv, Igatherv, out, m->rows, MPI_INT, EACH_COLUMN, root, world);
    else if (kind == SCATTER)
        COLLECTIVE(f, Scatter, Iscatter, ONE_COLUMN, flat, m->rows, MPI_INT, root, world);
    else if (kind == SCATTERV)
        COLLECTIVE(f, Scatterv, Iscatterv, EACH_COLUMN, flat, m->rows, MPI_INT, root, world);
    else if (kind == ALLGATHER)
        COLLECTIVE(f, Allgather, Iallgather, out, m->rows, MPI_INT, ONE_COLUMN, world);
    else if (kind == ALLGATHERV)
        COLLECTIVE(f, Allgatherv, Iallgatherv, out, m->rows, MPI_INT, EACH_COLUMN, world);
    else if (kind == ALLTOALL)
        COLLECTIVE(f, Alltoall, Ialltoall, out, m->rows, MPI_INT, ONE_COLUMN, world);
    else if (kind == ALLTOALLV)
        COLLECTIVE(f, Alltoallv, Ialltoallv, out, m->lengths, m->flat_places, MPI_INT, EACH_COLUMN, world);
    else
        COLLECTIVE(f, Alltoallw, Ialltoallw, out, m->lengths, m->flat_bytes, m->integers, matrix, m->ones, m->bytes, m->types, world);
}

static void exchange_columns(const struct matrix *m, enum exchange kind, enum form form, int in_place, int root)
{
    int cells = m->rows * ranks, personal = kind >= ALLTOALL || is_scatter(kind), wrongs = 0;
    int *matrix = new_buffer((m->shift + cells) * sizeof *matrix, 0), *flat = new_buffer(cells * sizeof *flat, 0), *first = matrix + m->shift;
    at(name_in_form(form, exchange_names[kind]), "%d rows, %d integers on%s", m->rows, m->shift, in_place ? ", in place" : "");
    for (int row = 0; row < m->rows; row++)
        for (int peer = 0; peer < ranks; peer++)
            if (is_scatter(kind) || (in_place && (personal || peer == me)))
                first[row * ranks + peer] = entry(me, personal ? peer : 0, row);
            else if (!in_place)
                flat[peer * m->rows + row] = entry(me, personal ? peer : 0, row);
    call_on_columns(m, kind, form, in_place, matrix, flat, root);
    for (int row = 0; row < m->rows; row++)
        for (int peer = 0; peer < ranks; peer++)
            if (is_scatter(kind))
                wrongs += flat[row] != entry(root, me, row);
            else if (!is_gather(kind) || me == root)
                wrongs += first[row * ranks + peer] != entry(peer, personal ? me : 0, row);
    expect("the number of wrong entries", wrongs, 0);
    free_buffer(matrix), free_buffer(flat);
}

/* The side that has one block is the column here, which a rank in the middle of a tree must find room for. */
static void exchange_one_column(const struct matrix *m, enum exchange kind, enum form f, int root)
{
    int cells = m->rows * ranks, wrongs = 0, *matrix = new_buffer((m->shift + cells) * sizeof *matrix, 0), *flat = new_buffer(cells * sizeof *flat, 0), *first = matrix + m->shift;
    at(name_in_form(f, exchange_names[kind]), "%d rows, %d integers on, with one column on each rank", m->rows, m->shift);
    for (int i = 0; i < cells; i++)
        kind == SCATTER ? (flat[i] = entry(i / m->rows, 0, i % m->rows)) : (first[i] = entry(me, i % ranks, i / ranks));
    if (kind == SCATTER)
        COLLECTIVE(f, Scatter, Iscatter, flat, m->rows, MPI_INT, ONE_COLUMN, root, world);
    else if (kind == GATHER)
        COLLECTIVE(f, Gather, Igather, ONE_COLUMN, flat, m->rows, MPI_INT, root, world);
    else
        COLLECTIVE(f, Allgather, Iallgather, ONE_COLUMN, flat, m->rows, MPI_INT, world);
    for (int i = 0; i < cells && (kind != GATHER || me == root); i++)
        wrongs += kind == SCATTER ? first[i] != (i % ranks ? BLANK : entry(me, 0, i / ranks)) : flat[i] != entry(i / m->rows, 0, i % m->rows);
    expect("the number of wrong entries", wrongs, 0);
    free_buffer(matrix), free_buffer(flat);
}

PART(exchanges, columns)
{
    with("resized", NULL);
    for (int turn = 0; turn < 3; turn++) {
        struct matrix m = {.rows = turn == 2 ? MOST_ROWS : 3, .shift = turn ? 5 : 0};
        MPI_Datatype column, shifted;
        MPI_Type_vector(m.rows, 1, ranks, MPI_INT, &column), MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){m.shift * sizeof(int)}, column, &shifted);
        MPI_Type_create_resized(shifted, 0, sizeof(int), &m.type), MPI_Type_commit(&m.type);
        for (int i = 0; i < ranks; i++) {
            m.ones[i] = 1, m.places[i] = i, m.bytes[i] = i * sizeof(int), m.types[i] = m.type;
            m.lengths[i] = m.rows, m.flat_places[i] = i * m.rows, m.flat_bytes[i] = i * m.rows * sizeof(int), m.integers[i] = MPI_INT;
        }
        for (enum form form = 0; form < PERSISTENT; form++)
            for (enum exchange kind = GATHER; kind < EXCHANGES; kind++)
                for (int in_place = 0; in_place <= (kind >= ALLGATHER && turn == 1); in_place++)
                    exchange_columns(&m, kind, form, in_place, (kind + turn) % ranks);
        for (int i = 0; i < 3 * PERSISTENT && turn < 2; i++)
            exchange_one_column(&m, (enum exchange[]){GATHER, SCATTER, ALLGATHER}[i % 3], i / 3, (i + turn) % ranks);
        MPI_Type_free(&column), MPI_Type_free(&shifted), MPI_Type_free(&m.type);
    }
}
