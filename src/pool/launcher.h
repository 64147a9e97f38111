/*
 * launcher.h
 *	  The background process that starts workers when nobody has asked for one.
 */
#ifndef COD3_LAUNCHER_H
#define COD3_LAUNCHER_H

extern void launcher_register(void);

#endif
