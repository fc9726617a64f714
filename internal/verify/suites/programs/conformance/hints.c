/* Hints and assertions. They lead a stack into other code, and must change no result. */
#include "conformance.h"

/* The keys and values alternate, up to a NULL. */
static MPI_Info info_of(const char *const *words)
{
    MPI_Info info;
    for (MPI_Info_create(&info); *words; words += 2)
        MPI_Info_set(info, words[0], words[1]);
    return info;
}

static void accumulate_with_hints(const char *const *hints)
{
    enum { N = 40 };
    MPI_Info info = info_of(hints);
    MPI_Group all, other;
    MPI_Win window;
    int64_t *own, one[N], got = 0;
    with("MPI_INT64_T", "MPI_SUM");
    at("MPI_Accumulate", "with the hint %s", hints[0]);
    MPI_Win_allocate(sizeof one, sizeof *own, info, world, &own, &window), watch_window(window);
    MPI_Win_get_group(window, &all), MPI_Group_incl(all, 1, &after, &other);
    for (int i = 0; i < N; i++)
        own[i] = 0xffffffff, one[i] = 1;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    MPI_Accumulate(one, N, MPI_INT64_T, after, 0, N, MPI_INT64_T, MPI_SUM, window);
    MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED, window);
    expect("the last element", own[N - 1], 0x100000000);
    at("MPI_Win_start", "with MPI_MODE_NOCHECK and the hint %s", hints[0]);
    MPI_Win_post(other, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE, window), MPI_Barrier(world), MPI_Win_start(other, MPI_MODE_NOCHECK, window);
    MPI_Fetch_and_op(one, &got, MPI_INT64_T, after, 3, MPI_SUM, window);
    MPI_Win_complete(window), MPI_Win_wait(window);
    expect("what it fetched", got, 0x100000000), expect("the target", own[3], 0x100000001);
    if (strcmp(hints[0], "no_locks")) {
        at("MPI_Win_lock", "with MPI_MODE_NOCHECK and the hint %s", hints[0]);
        MPI_Barrier(world), MPI_Win_lock(MPI_LOCK_SHARED, after, MPI_MODE_NOCHECK, window);
        MPI_Fetch_and_op(one, &got, MPI_INT64_T, after, 3, MPI_SUM, window);
        MPI_Win_unlock(after, window), expect("what it fetched", got, 0x100000001);
        MPI_Barrier(world), MPI_Win_lock(MPI_LOCK_EXCLUSIVE, me, MPI_MODE_NOCHECK, window), expect("the target", own[3], 0x100000002), MPI_Win_unlock(me, window);
    }
    MPI_Barrier(world), MPI_Win_free(&window), MPI_Group_free(&all), MPI_Group_free(&other), MPI_Info_free(&info);
}

static void hint_at_windows(void)
{
    static const char *const hints[][5] = {{"no_locks", "true"}, {"accumulate_ordering", "none", "accumulate_ops", "same_op"}, {"same_size", "true", "same_disp_unit", "true"}};
    for (int i = 0; i < COUNT(hints); i++)
        accumulate_with_hints(hints[i]);
}

PART(windows, hints) { on_a_pair(hint_at_windows); }

#ifndef MPI_MODE_CREATE

PART(files, hints) { skip(NO_MPI_IO); }

#else

/* The ranks' blocks alternate, with a hole after each that must keep what the file had. The rank plain has all of its own at the end, in a view with no holes. */
static void write_with_hints(const char *const *hints, int collective, int plain)
{
    enum { BLOCKS = 23, BLOCK = 301, PITCH = BLOCK + 7, OWN = BLOCKS * BLOCK };
    struct file f = name_file("hints");
    MPI_Info info = info_of(hints);
    MPI_Datatype spaced;
    MPI_Status status;
    int end = BLOCKS * PITCH * f.ranks, size = end + OWN;
    unsigned char *want = memcpy(new_buffer(size, 0), pattern(MAX_RANKS), size), *in = new_buffer(OWN, 0);
    for (int i = 0; i < BLOCKS * f.ranks; i++)
        memcpy(want + (i % f.ranks == plain ? end + i / f.ranks * BLOCK : i * PITCH), pattern(i % f.ranks) + i / f.ranks * BLOCK, BLOCK);
    MPI_Type_vector(BLOCKS, BLOCK, PITCH * f.ranks, MPI_BYTE, &spaced), MPI_Type_commit(&spaced);
    with("vector", NULL);
    at(collective ? "MPI_File_write_at_all" : "MPI_File_write_at", "with the hint %s=%s", hints[0], hints[1]);
    FILE *earlier = f.rank ? NULL : fopen(f.name, "w");
    if (earlier)
        fwrite(pattern(MAX_RANKS), 1, size, earlier), fclose(earlier);
    MPI_Barrier(f.comm), TRY(MPI_File_open, f.comm, f.name, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, info, &f.handle);
    if (f.handle != MPI_FILE_NULL) {
        TRY(MPI_File_set_info, f.handle, info);
        TRY(MPI_File_set_view, f.handle, f.rank == plain ? end : f.rank * PITCH, MPI_BYTE, f.rank == plain ? MPI_BYTE : spaced, "native", info);
        succeeds("it", (collective ? MPI_File_write_at_all : MPI_File_write_at)(f.handle, 0, pattern(f.rank), OWN, MPI_BYTE, &status));
        expect_written(&f, 0, want, size);
        at(collective ? "MPI_File_read_at_all" : "MPI_File_read_at", "with the hint %s=%s", hints[0], hints[1]);
        succeeds("it", (collective ? MPI_File_read_at_all : MPI_File_read_at)(f.handle, 0, in, OWN, MPI_BYTE, &status));
        expect_count(&status, MPI_BYTE, OWN), expect_bytes("what was read", in, pattern(f.rank), OWN);
        TRY(MPI_File_close, &f.handle), MPI_Barrier(f.comm);
    }
    MPI_Type_free(&spaced), MPI_Info_free(&info), MPI_Comm_free(&f.comm), free_buffer(want), free_buffer(in);
}

/* Small buffers make a short file take many rounds, as a long one does. */
PART(files, hints)
{
    struct file f = name_file("striped");
    MPI_Info info = info_of((const char *[]){"striping_factor", "1", "striping_unit", "1048576", NULL});
    at("MPI_File_open", "of a new file, with hints on striping");
    TRY(MPI_File_open, f.comm, f.name, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, info, &f.handle);
    if (f.handle != MPI_FILE_NULL)
        TRY(MPI_File_close, &f.handle);
    MPI_Info_free(&info), MPI_Comm_free(&f.comm);
    write_with_hints((const char *[]){"cb_buffer_size", "10007", "cb_nodes", "2", "cb_config_list", "*:*", "collective_buffering", "true", NULL}, 1, 1);
    write_with_hints((const char *[]){"ind_wr_buffer_size", "10007", "ind_rd_buffer_size", "10007", NULL}, 0, -1);
    write_with_hints((const char *[]){"romio_ds_write", "disable", "romio_ds_read", "disable", "romio_cb_write", "disable", "romio_cb_read", "disable", NULL}, 1, 0);
}

#endif
