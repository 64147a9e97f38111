/*
 * capture_poll.h
 *	  Lets a worker look up from long work that is no one monitor's, such as decoding.
 */
#ifndef COD3_CAPTURE_POLL_H
#define COD3_CAPTURE_POLL_H

/* Makes way for a command on the worker's database.  It may exit, or raise an error. */
extern void (*capture_poll_hook)(void);

extern void capture_poll(void);

#endif
