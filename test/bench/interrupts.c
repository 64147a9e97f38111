/*
 * interrupts.c
 *	  A preloaded module that measures how long any process goes without checking for interrupts.
 *
 * A timer of CPU time raises the flag that CHECK_FOR_INTERRUPTS looks at.  With nothing else
 * pending, the check only lowers it again.
 */
#include "postgres.h"

#include <execinfo.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);
PG_FUNCTION_INFO_V1(take_longest_gap);

#define TICK_US 4000

/* A gap that reaches this length has its place written to the server log. */
#define LOGGED_GAP_MS 100

/* In milliseconds, and shared by all processes. */
static volatile sig_atomic_t *longest_gap;

static void
tick(int signal_number)
{
	static int raised_at;
	static bool logged;
	struct timespec time;
	void *frames[40];
	int now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	now = (int) (time.tv_sec * 1000 + time.tv_nsec / 1000000);
	if (!InterruptPending || raised_at == 0)
	{
		raised_at = now;
		logged = false;
	}
	if (now - raised_at >= LOGGED_GAP_MS && !logged)
	{
		backtrace_symbols_fd(frames, backtrace(frames, lengthof(frames)), STDERR_FILENO);
		logged = true;
	}
	*longest_gap = Max(*longest_gap, now - raised_at);
	InterruptPending = true;
}

/* A child of the postmaster inherits no timer, so each starts its own in its first transaction. */
static void
start_timer(XactEvent event, void *arg)
{
	static bool started;
	void *frame;

	if (started)
		return;
	started = true;

	/* The first call loads a library, which a signal handler must not do. */
	backtrace(&frame, 1);
	pqsignal(SIGPROF, tick);
	setitimer(ITIMER_PROF, &(struct itimerval){{0, TICK_US}, {0, TICK_US}}, NULL);
}

void
_PG_init(void)
{
	longest_gap =
		mmap(NULL, sizeof(sig_atomic_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (longest_gap == MAP_FAILED)
		elog(ERROR, "could not map shared memory: %m");
	RegisterXactCallback(start_timer, NULL);
}

/* The longest gap since the last call. */
Datum
take_longest_gap(PG_FUNCTION_ARGS)
{
	int gap = *longest_gap;

	*longest_gap = 0;
	PG_RETURN_INT32(gap);
}
