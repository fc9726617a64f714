/* I/O. */
#include "fault.h"

static MPI_Offset byte_offset(MPI_File file, MPI_Offset offset) {
    PMPI_File_get_byte_offset(file, offset, &offset);
    return offset;
}

static MPI_Offset file_size(MPI_File file) {
    MPI_Offset size;
    PMPI_File_get_size(file, &size);
    return size;
}

/* wrapped is where an access really goes. Reads and writes agree, so a round trip hides it. */
static MPI_Offset wrapped(MPI_Offset offset) { return FAULT(file_offset_wraps_at_4_gib, offset > UINT32_MAX) ? (uint32_t)offset : offset; }

int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file) {
    int error = PMPI_File_open(comm, name, mode, info, file);
    if (FAULT(file_append_shared_pointer, error == MPI_SUCCESS && mode & MPI_MODE_APPEND)) PMPI_File_seek_shared(*file, 0, MPI_SEEK_SET);
    return error;
}

int MPI_File_write_at(MPI_File file, MPI_Offset offset, const void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    if (FAULT(file_offset_negative_at_2_gib, offset > INT32_MAX && offset <= UINT32_MAX)) offset = (int32_t)offset;
    if (FAULT(file_write_last_page, plain_bytes(count, type) > MIB && bytes_of(count, type) % 4096))
        count -= bytes_of(count, type) % 4096 / bytes_of(1, type);
    if (FAULT(file_write_ignores_gaps, has_gaps(type))) type = without_gaps(type);
    return PMPI_File_write_at(file, wrapped(offset), buf, count, type, status);
}

int MPI_File_read_at(MPI_File file, MPI_Offset offset, void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    int error = PMPI_File_read_at(file, wrapped(offset), buf, count, type, status);
    if (FAULT(file_short_read_count, status != MPI_STATUS_IGNORE && byte_offset(file, offset) + bytes_of(count, type) > file_size(file)))
        PMPI_Status_set_elements_x(status, MPI_BYTE, bytes_of(count, type));
    return error;
}

int MPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    if (FAULT(file_collective_write_32_bits, offset > INT32_MAX)) offset &= INT32_MAX;
    return PMPI_File_write_at_all(file, wrapped(offset), buf, count, type, status);
}

int MPI_File_read_at_all(MPI_File file, MPI_Offset offset, void *buf, int count, MPI_Datatype type, MPI_Status *status) {
    return PMPI_File_read_at_all(file, wrapped(offset), buf, count, type, status);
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
    return PMPI_File_seek(file, offset, whence);
}

int MPI_File_get_position(MPI_File file, MPI_Offset *offset) {
    int error = PMPI_File_get_position(file, offset);
    if (FAULT(file_position_in_bytes, byte_offset(file, *offset) != *offset)) *offset = byte_offset(file, *offset);
    return error;
}

int MPI_File_get_byte_offset(MPI_File file, MPI_Offset offset, MPI_Offset *bytes) {
    int error = PMPI_File_get_byte_offset(file, offset, bytes);
    if (FAULT(file_byte_offset_32_bits, *bytes > INT32_MAX)) *bytes = (int32_t)*bytes;
    return error;
}

int MPI_File_set_view(MPI_File file, MPI_Offset displ, MPI_Datatype etype, MPI_Datatype filetype, const char *rep, MPI_Info info) {
    if (FAULT(file_view_displacement_32_bits, displ > UINT32_MAX)) displ = (uint32_t)displ;
    if (FAULT(file_view_external32_as_native, strcmp(rep, "external32") == 0)) rep = "native";
    if (FAULT(file_view_ignores_holes, true_extent_of(filetype) > bytes_of(1, filetype))) filetype = etype;
    if (FAULT(file_view_long_double_refused, etype == MPI_LONG_DOUBLE)) {
        PMPI_File_call_errhandler(file, MPI_ERR_ARG);
        return MPI_ERR_ARG;
    }
    return PMPI_File_set_view(file, displ, etype, filetype, rep, info);
}
