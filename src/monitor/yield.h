/*
 * yield.h
 *	  Ends a database's workers before a command that needs the database to itself.
 */
#ifndef COD3_YIELD_H
#define COD3_YIELD_H

extern void yield_install_hook(void);

#endif
