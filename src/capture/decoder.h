/*
 * decoder.h
 *	  A worker's temporary slot, and the logical decoding that it runs on it.
 */
#ifndef COD3_DECODER_H
#define COD3_DECODER_H

#define PLUGIN_NAME "cod3"

/* For any backend. */
extern bool decoder_can_have_slot(void);
extern bool decoder_is_running(void);

/* These need a transaction that has written nothing, and has no relation open. */
extern void decoder_start(void);
extern void decoder_catch_up(void);

extern bool decoder_is_consistent(void);
extern bool decoder_is_decoding(void);
extern bool decoder_has_work(void);
extern pid_t decoder_blocker(void);
extern uint64 decoder_epoch(void);
extern bool decoder_is_past_limit(void);
extern void decoder_enforce_limit(void);
extern void decoder_stop(void);
extern void decoder_drop_slot(void);

#endif
