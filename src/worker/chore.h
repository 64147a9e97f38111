/*
 * chore.h
 *	  Runs a piece of a worker's work, so that no error in it ends the worker.
 */
#ifndef COD3_CHORE_H
#define COD3_CHORE_H

/* Something that the worker does again and again, other than a round. */
typedef struct Chore
{
	void (*work)(void *arg);
	uint32 last_error; /* for worker_log_error */
} Chore;

extern void worker_make_way(void);
extern ErrorData *run_guarded(void (*work)(void *arg), void *arg);
extern void run_chore(Chore *chore, void *arg);

#endif
