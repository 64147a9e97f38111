/*
 * capture_poll.c
 *	  Lets a worker look up from long work that is no one monitor's, such as decoding.
 */
#include "compat.h"

#include "miscadmin.h"

#include "capture/capture_poll.h"

#define STEPS_PER_POLL 64

void (*capture_poll_hook)(void);

/* To be called for each step of such work: a record of WAL, or a change. */
void
capture_poll(void)
{
	static uint32 steps = 0;

	CHECK_FOR_INTERRUPTS();
	if (++steps % STEPS_PER_POLL == 0 && capture_poll_hook != NULL)
		capture_poll_hook();
}
