/*
 * launcher.h
 *	  What preloading adds: workers that start unasked, and make way for commands on databases.
 */
#ifndef COD3_LAUNCHER_H
#define COD3_LAUNCHER_H

extern void launcher_register(void);

/* yield.c */
extern void yield_install_hook(void);

#endif
