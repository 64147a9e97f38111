/*
 * yield.h
 *	  Makes a worker give way to a command that needs its database to itself.
 */
#ifndef COD3_YIELD_H
#define COD3_YIELD_H

extern void yield_start(void);
extern bool yield_is_due(void);
extern void yield_database(void);
extern void yield_abort_transaction(void);

#endif
