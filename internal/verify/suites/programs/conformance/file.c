/* A file that the ranks of each host share in their working directory. */
#include "conformance.h"

#ifdef MPI_MODE_CREATE

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

void succeeds(const char *call, int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    if (code == MPI_SUCCESS)
        return;
    MPI_Error_string(code, text, &length);
    wrong("%s has failed: %.*s", call, (int)strcspn(text, "\n"), text);
}

struct file name_file(const char *part)
{
    struct file f = {.handle = MPI_FILE_NULL};
    int host = job.rank / job.ranks_per_host;
    MPI_Comm_split(world, host, me, &f.comm);
    MPI_Comm_rank(f.comm, &f.rank), MPI_Comm_size(f.comm, &f.ranks);
    snprintf(f.name, sizeof f.name, "smoke-%s-%d", part, host);
    return f;
}

int open_file(struct file *f, int mode)
{
    AT("MPI_File_open");
    TRY(MPI_File_open, f->comm, f->name, mode, MPI_INFO_NULL, &f->handle);
    return f->handle != MPI_FILE_NULL;
}

int holds_sparse_files(const struct file *f)
{
    struct rlimit limit;
    struct stat made;
    int holds = 1, fd;
    if (f->rank == 0) {
        holds = !getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur > 1ULL << 34 && (fd = open(f->name, O_CREAT | O_WRONLY, 0600)) >= 0;
        if (holds) {
            holds = !ftruncate(fd, 1 << 24) && !fstat(fd, &made) && made.st_blocks < 1024 && !ftruncate(fd, 1LL << 34);
            close(fd), unlink(f->name);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_INT, MPI_MIN, world);
    return holds;
}

void expect_size(struct file *f, long long want)
{
    MPI_Offset size = -1;
    MPI_Barrier(f->comm);
    TRY(MPI_File_get_size, f->handle, &size), expect("the size", size, want);
    MPI_Barrier(f->comm);
}

void settle(struct file *f) { TRY(MPI_File_sync, f->handle), MPI_Barrier(f->comm), TRY(MPI_File_sync, f->handle); }

static int is_on_disk(const struct file *f, long long offset, const void *want, int size)
{
    unsigned char *got = allocate(size + 1);
    int fd = open(f->name, O_RDONLY), same = pread(fd, got, size, offset) == size && same_bytes(got, want, size);
    close(fd), free(got);
    return same;
}

void expect_on_disk(const struct file *f, long long offset, const void *want, int size)
{
    unsigned char *got = new_buffer(size, 0);
    int fd = open(f->name, O_RDONLY);
    expect("the number of bytes that the file has there", pread(fd, got, size, offset), size);
    expect_bytes("the file", got, want, size);
    close(fd);
    free_buffer(got);
}

/* A stack may keep what was written until MPI_File_sync. */
void expect_written(struct file *f, long long offset, const void *want, int size)
{
    if (!f->is_synced_seldom)
        TRY(MPI_File_sync, f->handle);
    MPI_Barrier(f->comm);
    int differs = !is_on_disk(f, offset, want, size);
    MPI_Allreduce(MPI_IN_PLACE, &differs, 1, MPI_INT, MPI_MAX, f->comm);
    if (differs)
        settle(f), expect_on_disk(f, offset, want, size);
}

void expect_count(const MPI_Status *status, MPI_Datatype type, int want)
{
    int count = -1;
    MPI_Get_count(status, type, &count);
    expect("the status's count", count, want);
}

#endif
