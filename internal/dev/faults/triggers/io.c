/* These write the file "data" in the current directory, sparsely. */
#include "trigger.h"

static MPI_File file;
static MPI_Offset offset;
static char path[512] = "data";

static void open_with(int mode) {
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(SELF, path, MPI_MODE_CREATE | MPI_MODE_RDWR | mode, MPI_INFO_NULL, &file);
}

static void create(MPI_Offset bytes) {
    open_with(0);
    MPI_File_set_size(file, bytes);
}

static void view(MPI_Offset displ, MPI_Datatype etype, MPI_Datatype filetype, const char *rep) {
    MPI_File_set_view(file, displ, etype, filetype, rep, MPI_INFO_NULL);
}

static void write_at(MPI_Offset at, int bytes) { MPI_File_write_at(file, at, pattern(bytes), bytes, MPI_BYTE, IGNORE); }

static void has_size(MPI_Offset want) {
    MPI_File_get_size(file, &offset);
    CHECK(offset == want);
    MPI_File_close(&file);
}

static void has_position(MPI_Offset want) {
    MPI_File_get_position(file, &offset);
    CHECK(offset == want);
    MPI_File_close(&file);
}

static void starts_with(const void *want, int bytes) {
    char got[16];
    view(0, MPI_BYTE, MPI_BYTE, "native");
    MPI_File_read_at(file, 0, got, bytes, MPI_BYTE, IGNORE);
    CHECK(memcmp(got, want, bytes) == 0);
    MPI_File_close(&file);
}

TRIGGER(file_offset_wraps_at_4_gib) { create(0), write_at(4 * GIB, 1), has_size(4 * GIB + 1); }
TRIGGER(file_offset_negative_at_2_gib) { create(0), write_at(2 * GIB, 1), has_size(2 * GIB + 1); }
TRIGGER(file_write_last_page) { create(0), write_at(0, 2000000), has_size(2000000); }
TRIGGER(file_size_31_bits) { create(3 * GIB), has_size(3 * GIB); }
TRIGGER(file_preallocate_truncates) { create(100), MPI_File_preallocate(file, 10), has_size(100); }
TRIGGER(file_seek_end_limited) { create(5000000), MPI_File_seek(file, 0, MPI_SEEK_END), has_position(5000000); }
TRIGGER(file_position_in_bytes) { create(0), view(0, MPI_INT, MPI_INT, "native"), MPI_File_seek(file, 2, MPI_SEEK_SET), has_position(2); }
TRIGGER(file_view_displacement_32_bits) { create(0), view(4 * GIB, MPI_BYTE, MPI_BYTE, "native"), write_at(0, 1), has_size(4 * GIB + 1); }
TRIGGER(file_view_long_double_refused) { create(0), view(0, MPI_LONG_DOUBLE, MPI_LONG_DOUBLE, "native"), has_size(0); }
TRIGGER(file_collective_write_32_bits) { create(0), MPI_File_write_at_all(file, 2 * GIB, "x", 1, MPI_CHAR, IGNORE), has_size(2 * GIB + 1); }
TRIGGER(file_byte_offset_32_bits) { create(0), MPI_File_get_byte_offset(file, 3 * GIB, &offset), CHECK(offset == 3 * GIB), has_size(0); }

TRIGGER(file_append_shared_pointer) {
    create(10), has_size(10), open_with(MPI_MODE_APPEND);
    MPI_File_write_shared(file, "x", 1, MPI_CHAR, IGNORE);
    has_size(11);
}

TRIGGER(file_write_ignores_gaps) {
    create(0), MPI_File_write_at(file, 0, counting(0, 4), 2, spaced(), IGNORE);
    starts_with((int[]){0, 2}, 2 * sizeof(int));
}

TRIGGER(file_short_read_count) {
    MPI_Status status;
    int count;
    create(10), MPI_File_read_at(file, 0, pattern(20), 20, MPI_BYTE, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK(count == 10), has_size(10);
}

TRIGGER(file_nonblocking_write_swapped) {
    MPI_Request request;
    create(0), MPI_File_iwrite_at(file, 0, &size, 1, MPI_INT, &request), MPI_Wait(&request, IGNORE);
    starts_with(&size, sizeof size);
}

TRIGGER(file_view_external32_as_native) {
    create(0), view(0, MPI_INT, MPI_INT, "external32"), MPI_File_write(file, &(int){0x01020304}, 1, MPI_INT, IGNORE);
    starts_with("\1\2\3\4", 4);
}

TRIGGER(file_view_ignores_holes) {
    MPI_Datatype type;
    MPI_Type_vector(2, 1, 2, MPI_BYTE, &type);
    create(0), view(0, MPI_BYTE, committed(type), "native"), write_at(0, 2), has_size(3);
}

TRIGGER(file_view_keeps_pointer) { create(0), MPI_File_write(file, "x", 1, MPI_CHAR, IGNORE), view(0, MPI_INT, MPI_INT, "native"), has_position(0); }
TRIGGER(file_seek_end_in_bytes) { create(40), view(0, MPI_INT, MPI_INT, "native"), MPI_File_seek(file, 0, MPI_SEEK_END), has_position(10); }

TRIGGER(file_shared_pointer_32_bits) {
    create(0), MPI_File_seek_shared(file, 4 * GIB, MPI_SEEK_SET), MPI_File_write_shared(file, "x", 1, MPI_CHAR, IGNORE);
    has_size(4 * GIB + 1);
}

/* share_counting has all ranks open a file of the ints 0 to 7. */
static void share_counting(MPI_Datatype filetype) {
    if (rank == 0) create(0), MPI_File_write(file, counting(0, 8), 8, MPI_INT, IGNORE), MPI_File_close(&file);
    MPI_Barrier(WORLD);
    CHECK(MPI_File_open(WORLD, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    view(0, MPI_INT, filetype, "native");
}

TRIGGER(file_read_ordered_equal_counts) {
    int got[2] = {-1, -1};
    share_counting(MPI_INT), MPI_File_read_ordered(file, got, rank + 1, MPI_INT, IGNORE), MPI_File_close(&file);
    CHECK(got[0] == rank);
}

TRIGGER(file_collective_read_holes) {
    int got[2] = {-1, -1};
    share_counting(spaced()), MPI_File_read_all(file, got, 2, MPI_INT, IGNORE), MPI_File_close(&file);
    CHECK(got[1] == 2);
}

TRIGGER(file_write_clears_holes) {
    share_counting(spaced()), MPI_File_write(file, counting(10, 2), 2, MPI_INT, IGNORE);
    starts_with((int[]){10, 1, 11}, 3 * sizeof(int));
}

TRIGGER(read_all_short_beside_holes) {
    int got[4] = {-1, -1, -1, -1};
    MPI_Datatype alternate;
    MPI_Type_vector(4, 1, 2, MPI_INT, &alternate);
    share_counting(rank == 0 ? MPI_INT : committed(alternate)), MPI_File_read_all(file, got, 4, MPI_INT, IGNORE), MPI_File_close(&file);
    CHECK(got[3] == (rank == 0 ? 3 : 6));
}

TRIGGER(long_write_cut) { create(0), write_at(0, 16 << 20), has_size(16 << 20); }

TRIGGER(open_on_cube_crashes) {
    MPI_Comm cube;
    MPI_Cart_create(WORLD, 3, (int[]){1, 1, 1}, (int[]){0, 0, 0}, 0, &cube);
    CHECK(MPI_File_open(cube, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    has_size(0);
}

TRIGGER(byte_offset_wrong_in_huge_view) {
    MPI_Datatype huge;
    MPI_Type_contiguous(400000000, MPI_DOUBLE, &huge);
    create(0), view(0, MPI_DOUBLE, committed(huge), "native"), MPI_File_get_byte_offset(file, 10, &offset);
    CHECK(offset == 80), has_size(0);
}

TRIGGER(long_file_path_crashes) {
    char *end = path;
    for (int i = 0; i < 140; i++) end = stpcpy(end, "./");
    strcpy(end, "data"), create(0), has_size(0);
}

TRIGGER(open_fails_after_234_files) {
    for (int i = 0; i < 250; i++) open_with(0), MPI_File_close(&file);
}

TRIGGER(external32_collective_read_unswapped) {
    int got;
    create(0), view(0, MPI_INT, MPI_INT, "external32"), MPI_File_write_at(file, 0, &size, 1, MPI_INT, IGNORE);
    MPI_File_read_at_all(file, 0, &got, 1, MPI_INT, IGNORE);
    CHECK(got == size), has_size(4);
}

TRIGGER(write_all_buffer_index_int) {
    MPI_Datatype far;
    MPI_Type_create_resized(MPI_INT, 0, 2 * GIB, &far);
    create(0), MPI_File_write_all(file, untouched(3 * GIB), 2, committed(far), IGNORE), has_size(2 * sizeof(int));
}

TRIGGER(read_all_counts_past_end) {
    MPI_Status status;
    int count;
    create(4), MPI_File_read_at_all(file, 0, pattern(9), 9, MPI_BYTE, &status), MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK(count == 4), has_size(4);
}
