/* I/O. */
#include "fault.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

static MPI_Offset byte_offset(MPI_File file, MPI_Offset offset) {
    PMPI_File_get_byte_offset(file, offset, &offset);
    return offset;
}

static MPI_Offset file_size(MPI_File file) {
    MPI_Offset size;
    PMPI_File_get_size(file, &size);
    return size;
}

static int reject_file(MPI_File file, int class) {
    PMPI_File_call_errhandler(file, class);
    return class;
}

struct view { MPI_Datatype etype, filetype; char rep[MPI_MAX_DATAREP_STRING + 1]; };

static struct view view_of(MPI_File file) {
    struct view view;
    PMPI_File_get_view(file, &(MPI_Offset){0}, &view.etype, &view.filetype, view.rep);
    return view;
}

/* etypes_in is how many of the view's elementary types the bytes fill. */
static MPI_Offset etypes_in(MPI_File file, MPI_Count bytes) { return bytes / bytes_of(1, view_of(file).etype); }

/* span_of is the distance in the file from an access's first elementary type to its last. */
static MPI_Offset span_of(MPI_File file, MPI_Offset offset, MPI_Count bytes) {
    return byte_offset(file, offset + etypes_in(file, bytes) - 1) - byte_offset(file, offset);
}

static int spans_holes(MPI_File file, MPI_Offset offset, MPI_Count bytes) { return bytes > 0 && span_of(file, offset, bytes) >= bytes; }

static MPI_Offset position_in(MPI_File file) {
    MPI_Offset position = 0;
    PMPI_File_get_position(file, &position);
    return position;
}

/* The last file that this thread opened. Only the fault that needs comm makes one. */
static _Thread_local struct { MPI_File file; char *name; int ranks, rank; MPI_Comm comm; } opened;

/* sieve writes around MPI, as only a collective call could leave the view. */
static void sieve(MPI_File file, MPI_Offset offset, MPI_Count bytes) {
    if (!FAULT(file_write_clears_holes, file == opened.file && spans_holes(file, offset, bytes))) return;
    size_t span = span_of(file, offset, bytes) < 4 * MIB ? span_of(file, offset, bytes) : 4 * MIB;
    char *zeros = calloc(1, span);
    int fd = open(opened.name, O_WRONLY);
    if (pwrite(fd, zeros, span, byte_offset(file, offset)) < 0) abort();
    close(fd);
    free(zeros);
}

/* wrapped is where an access really goes. Reads and writes agree, so a round trip hides it. */
static MPI_Offset wrapped(MPI_Offset offset) { return FAULT(file_offset_wraps_at_4_gib, offset > UINT32_MAX) ? (uint32_t)offset : offset; }

/* written is how many elements a blocking write really writes. */
static int written(int count, MPI_Datatype type) {
    const long most = 16 * MIB - 4 * KIB;
    return FAULT(long_write_cut, plain_bytes(count, type) > most) ? most / bytes_of(1, type) : count;
}

/* as_whole is the status and the error of a blocking write, which hide that it was cut. */
static int as_whole(int error, int count, MPI_Datatype type, MPI_Status *status) {
    if (status != MPI_STATUS_IGNORE && written(count, type) < count) PMPI_Status_set_elements(status, type, count);
    return error;
}

int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file) {
    static atomic_int opens;
    if (FAULT(open_on_cube_crashes, dimensions_of(comm) > 2)) raise(SIGSEGV);
    if (FAULT(long_file_path_crashes, strlen(name) > 255)) raise(SIGSEGV);
    if (FAULT(open_fails_after_234_files, ++opens > 234)) {
        *file = MPI_FILE_NULL;
        return reject_file(MPI_FILE_NULL, MPI_ERR_OTHER);
    }
    int error = PMPI_File_open(comm, name, mode, info, file);
    if (error == MPI_SUCCESS) {
        free(opened.name);
        opened.file = *file, opened.name = strdup(name), opened.ranks = size_of(comm), opened.rank = rank_in(comm);
        if (chosen("read_all_short_beside_holes")) {
            if (opened.comm) PMPI_Comm_free(&opened.comm);
            PMPI_Comm_split(comm, 0, 0, &opened.comm);
        }
    }
    if (FAULT(file_append_shared_pointer, error == MPI_SUCCESS && mode & MPI_MODE_APPEND)) PMPI_File_seek_shared(*file, 0, MPI_SEEK_SET);
    return error;
}

int MPI_File_write_at(MPI_File file, MPI_Offset offset, const void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    if (FAULT(file_offset_negative_at_2_gib, offset > INT32_MAX && offset <= UINT32_MAX)) offset = (int32_t)offset;
    if (FAULT(file_write_last_page, plain_bytes(count, type) > MIB && bytes_of(count, type) % 4096))
        count -= bytes_of(count, type) % 4096 / bytes_of(1, type);
    if (FAULT(file_write_ignores_gaps, has_gaps(type))) type = without_gaps(type);
    sieve(file, offset, bytes_of(count, type));
    return as_whole(PMPI_File_write_at(file, wrapped(offset), buf, written(count, type), type, status), count, type, status);
}

int MPI_File_write(MPI_File file, const void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    if (chosen("file_write_clears_holes")) sieve(file, position_in(file), bytes_of(count, type));
    return as_whole(PMPI_File_write(file, buf, written(count, type), type, status), count, type, status);
}

int MPI_File_read_at(MPI_File file, MPI_Offset offset, void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    int error = PMPI_File_read_at(file, wrapped(offset), buf, count, type, status);
    if (FAULT(file_short_read_count, status != MPI_STATUS_IGNORE && byte_offset(file, offset) + bytes_of(count, type) > file_size(file)))
        PMPI_Status_set_elements_x(status, MPI_BYTE, bytes_of(count, type));
    return error;
}

int MPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    if (FAULT(file_collective_write_32_bits, offset > INT32_MAX)) offset &= INT32_MAX;
    return as_whole(PMPI_File_write_at_all(file, wrapped(offset), buf, written(count, type), type, status), count, type, status);
}

static int exceeds_int(MPI_Aint bytes) { return bytes != (int)bytes; }

int MPI_File_write_all(MPI_File file, const void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    if (FAULT(write_all_buffer_index_int, count > 0 && buf != MPI_BOTTOM && exceeds_int((count - 1) * extent_of(type) + true_extent_of(type))))
        raise(SIGSEGV);
    return as_whole(PMPI_File_write_all(file, buf, written(count, type), type, status), count, type, status);
}

/* only_others_have_holes is collective over the last file opened. */
static int only_others_have_holes(MPI_File file) {
    MPI_Datatype filetype = view_of(file).filetype;
    int mine = true_extent_of(filetype) > bytes_of(1, filetype), any;
    PMPI_Allreduce(&mine, &any, 1, MPI_INT, MPI_LOR, opened.comm);
    return any && !mine;
}

/* collected is how many elements a collective read really reads. */
static int collected(MPI_File file, MPI_Offset offset, int count, MPI_Datatype type) {
    if (FAULT(read_all_short_beside_holes, file == opened.file && only_others_have_holes(file) && count > 1)) return count - 1;
    return count - FAULT(file_collective_read_holes, file == opened.file && opened.ranks > 1 && count > 1 &&
                                                           spans_holes(file, offset, bytes_of(count, type)));
}

/* as_filled is the status and the error of a collective read, which hide that the file ended. */
static int as_filled(int error, int count, MPI_Datatype type, MPI_Status *status) {
    int got;
    if (FAULT(read_all_counts_past_end,
              error == MPI_SUCCESS && status != MPI_STATUS_IGNORE && PMPI_Get_count(status, type, &got) == MPI_SUCCESS && got < count))
        PMPI_Status_set_elements_x(status, MPI_BYTE, bytes_of(count, type));
    return error;
}

int MPI_File_read_at_all(MPI_File file, MPI_Offset offset, void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    int error = PMPI_File_read_at_all(file, wrapped(offset), buf, collected(file, offset, count, type), type, status);
    if (FAULT(external32_collective_read_unswapped, plain_bytes(1, type) > 1 && strcmp(view_of(file).rep, "external32") == 0))
        reverse_each(buf, count, bytes_of(1, type));
    return as_filled(error, count, type, status);
}

int MPI_File_read_all(MPI_File file, void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    if (chosen("file_collective_read_holes") || chosen("read_all_short_beside_holes"))
        count = collected(file, position_in(file), count, type);
    return as_filled(PMPI_File_read_all(file, buf, count, type, status), count, type, status);
}

int MPI_File_read_ordered(MPI_File file, void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    if (FAULT(file_read_ordered_equal_counts, file == opened.file && opened.ranks > 1)) {
        MPI_Offset start;
        /* The first seek waits for earlier accesses, and the second until all ranks know the start. */
        PMPI_File_seek_shared(file, 0, MPI_SEEK_CUR);
        PMPI_File_get_position_shared(file, &start);
        PMPI_File_seek_shared(file, 0, MPI_SEEK_CUR);
        PMPI_File_read_ordered(file, buf, count, type, MPI_STATUS_IGNORE);
        return PMPI_File_read_at(file, start + opened.rank * etypes_in(file, bytes_of(count, type)), buf, count, type, status);
    }
    return PMPI_File_read_ordered(file, buf, count, type, status);
}

int MPI_File_iwrite_at(MPI_File file, MPI_Offset offset, const void *buf, int count, MPI_Datatype type, MPI_Request *request) {
    if (FAULT(file_nonblocking_write_swapped, type == MPI_INT)) {
        void *copy = copy_of(buf, bytes_of(count, type));
        reverse_each(copy, count, sizeof(int));
        buf = copy;
    }
    return PMPI_File_iwrite_at(file, wrapped(offset), buf, count, type, request);
}

int MPI_File_get_size(MPI_File file, MPI_Offset *size) {
    int error = PMPI_File_get_size(file, size);
    if (FAULT(file_size_31_bits, *size > INT32_MAX)) *size &= INT32_MAX;
    return error;
}

int MPI_File_preallocate(MPI_File file, MPI_Offset size) {
    if (FAULT(file_preallocate_truncates, size < file_size(file))) return PMPI_File_set_size(file, size);
    return PMPI_File_preallocate(file, size);
}

int MPI_File_seek(MPI_File file, MPI_Offset offset, int whence) {
    if (FAULT(file_seek_end_limited, whence == MPI_SEEK_END && file_size(file) > 4 * MIB)) whence = MPI_SEEK_SET, offset += 4 * MIB;
    if (FAULT(file_seek_end_in_bytes, whence == MPI_SEEK_END && byte_offset(file, file_size(file)) != file_size(file)))
        whence = MPI_SEEK_SET, offset += file_size(file);
    return PMPI_File_seek(file, offset, whence);
}

int MPI_File_seek_shared(MPI_File file, MPI_Offset offset, int whence) {
    if (FAULT(file_shared_pointer_32_bits, offset > UINT32_MAX)) offset = (uint32_t)offset;
    return PMPI_File_seek_shared(file, offset, whence);
}

int MPI_File_get_position(MPI_File file, MPI_Offset *offset) {
    int error = PMPI_File_get_position(file, offset);
    if (FAULT(file_position_in_bytes, byte_offset(file, *offset) != *offset)) *offset = byte_offset(file, *offset);
    return error;
}

int MPI_File_get_byte_offset(MPI_File file, MPI_Offset offset, MPI_Offset *bytes) {
    int error = PMPI_File_get_byte_offset(file, offset, bytes);
    if (FAULT(file_byte_offset_32_bits, *bytes > INT32_MAX)) *bytes = (int32_t)*bytes;
    if (FAULT(byte_offset_wrong_in_huge_view, error == MPI_SUCCESS && bytes_of(1, view_of(file).filetype) > INT32_MAX)) *bytes += 1LL << 44;
    return error;
}

int MPI_File_set_view(MPI_File file, MPI_Offset displ, MPI_Datatype etype, MPI_Datatype filetype, const char *rep, MPI_Info info) {
    if (FAULT(file_view_displacement_32_bits, displ > UINT32_MAX)) displ = (uint32_t)displ;
    if (FAULT(file_view_external32_as_native, strcmp(rep, "external32") == 0)) rep = "native";
    if (FAULT(file_view_ignores_holes, true_extent_of(filetype) > bytes_of(1, filetype))) filetype = etype;
    if (FAULT(file_view_long_double_refused, etype == MPI_LONG_DOUBLE)) return reject_file(file, MPI_ERR_ARG);
    MPI_Offset kept = FAULT(file_view_keeps_pointer, position_in(file) > 0) ? position_in(file) : 0;
    int error = PMPI_File_set_view(file, displ, etype, filetype, rep, info);
    if (kept) PMPI_File_seek(file, kept, MPI_SEEK_SET);
    return error;
}
