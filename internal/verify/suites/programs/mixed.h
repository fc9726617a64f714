/* mixed.c. Outside a job across two installs, these do nothing. */
void check_side(void);
void mix_datatypes(int size);
void mix_collectives(int block, int root);
