/* Stands for a later MPI of the same ABI, with a function that Dunlin does not have. */
int MPI_Later(void) { return 0; }
