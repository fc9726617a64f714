/* Attributes as libraries use them: with callbacks that call MPI, and through MPI-1's names. */
#include "conformance.h"

static int outer_key, inner_key, inner_deletions;

static int delete_inner(MPI_Comm comm, int key, void *value, void *state) { return (void)comm, (void)key, inner_deletions += value == state, MPI_SUCCESS; }

/* PETSc keeps a communicator of its own on the user's, and frees it and its keys with that. */
static int free_inner(MPI_Comm comm, int key, void *value, void *state)
{
    int sum = 0;
    (void)comm, (void)key, (void)state;
    MPI_Allreduce(&ranks, &sum, 1, MPI_INT, MPI_SUM, *(MPI_Comm *)value), expect("a sum in the callback", sum, ranks * ranks);
    MPI_Comm_free(value), MPI_Comm_free_keyval(&inner_key), MPI_Comm_free_keyval(&outer_key);
    return MPI_SUCCESS;
}

static void free_in_a_callback(void)
{
    MPI_Comm outer, inner;
    at("MPI_Comm_free", "with a callback that frees a communicator and keys");
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &outer_key, NULL), MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_inner, &inner_key, &inner);
    MPI_Comm_dup(world, &outer), MPI_Comm_dup(outer, &inner), MPI_Comm_set_attr(outer, outer_key, &inner), MPI_Comm_set_attr(inner, inner_key, &inner);
    inner_deletions = 0, MPI_Comm_free(&outer);
    expect("the deletions", inner_deletions, 1), expect("whether the handles are null", inner == MPI_COMM_NULL && outer_key == MPI_KEYVAL_INVALID, 1);
}

static int ask_while_deleting(MPI_Comm comm, int key, void *value, void *state)
{
    int size = 0;
    MPI_Comm_size(comm, &size), expect("the size in the callback", size, ranks);
    return delete_inner(comm, key, value, state);
}

static int ask_while_copying(MPI_Comm comm, int key, void *state, void *value, void *copy, int *wanted)
{
    (void)state, MPI_Comm_get_attr(comm, key, copy, wanted), expect("whether the callback finds its attribute", *wanted && *(void **)copy == value, 1);
    return MPI_SUCCESS;
}

/* A stack that holds a lock meanwhile must let the callbacks in. */
static void ask_in_callbacks(void)
{
    MPI_Comm copy;
    int key;
    at("MPI_Comm_dup", "and MPI_Comm_delete_attr, with callbacks that call MPI"), inner_deletions = 0;
    MPI_Comm_create_keyval(ask_while_copying, ask_while_deleting, &key, &key), MPI_Comm_set_attr(world, key, &key), MPI_Comm_dup(world, &copy);
    MPI_Comm_delete_attr(copy, key), MPI_Comm_delete_attr(world, key), MPI_Comm_free(&copy), MPI_Comm_free_keyval(&key), expect("the deletions", inner_deletions, 2);
}

static int delete_on_type(MPI_Datatype type, int key, void *value, void *state) { return (void)type, delete_inner(world, key, value, state); }

static int copy_on_type(MPI_Datatype type, int key, void *state, void *value, void *copy, int *wanted)
{
    (void)type, (void)key;
    return *(void **)copy = value, *wanted = value == state, MPI_SUCCESS;
}

/* The values and the states are addresses on the stack, which take all of a pointer's bits. */
static void call_back_on_types(void)
{
    MPI_Datatype type, copy;
    int key;
    at("MPI_Type_dup", "with an attribute's callbacks"), inner_deletions = 0;
    MPI_Type_create_keyval(copy_on_type, delete_on_type, &key, &type), MPI_Type_contiguous(2, MPI_INT, &type), MPI_Type_set_attr(type, key, &type);
    MPI_Type_dup(type, &copy), MPI_Type_delete_attr(type, key), MPI_Type_delete_attr(copy, key), expect("the deletions", inner_deletions, 2);
    MPI_Type_free(&copy), MPI_Type_free(&type), MPI_Type_free_keyval(&key);
}

static void call_back_on_a_predefined_type(void)
{
    int key;
    at("MPI_Type_set_attr", "on MPI_INT, twice"), inner_deletions = 0, MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, delete_on_type, &key, &key);
    MPI_Type_set_attr(MPI_INT, key, &key), MPI_Type_set_attr(MPI_INT, key, &key), MPI_Type_delete_attr(MPI_INT, key), MPI_Type_free_keyval(&key);
    expect("the deletions", inner_deletions, 2);
}

static void use_old_names(void)
{
#if MPI_VERSION < 5
    int key, found = 0, *got = NULL, *limit = NULL;
    AT("MPI_Attr_put"), inner_deletions = 0, MPI_Keyval_create(MPI_COMM_DUP_FN, delete_inner, &key, &key), MPI_Attr_put(world, key, &key);
    MPI_Comm_get_attr(world, key, &got, &found), expect("whether MPI_Comm_get_attr gives what was put", found && got == &key, 1);
    AT("MPI_Attr_get"), got = NULL, MPI_Attr_get(world, key, &got, &found), expect("whether it gives what was put", found && got == &key, 1);
    MPI_Attr_get(MPI_COMM_WORLD, MPI_TAG_UB, &got, &found), MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &limit, &found), expect("MPI_TAG_UB", *got, *limit);
    AT("MPI_Attr_delete"), MPI_Attr_delete(world, key), expect("the deletions", inner_deletions, 1), MPI_Keyval_free(&key);
#endif
}

PART(communicators, callbacks) { free_in_a_callback(), ask_in_callbacks(), call_back_on_types(), call_back_on_a_predefined_type(), use_old_names(); }
