/* The reader's own program in the guides: each rank passes its number to the next. */
#include <mpi.h>

int main(int argc, char **argv)
{
	int rank, size, received;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	int previous = (rank + size - 1) % size;
	MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &received, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Finalize();
	return received != previous;
}
