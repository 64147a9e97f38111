/*
 * watchdog.h
 *	  A worker's timer, which shows that it lives and cancels a call that is in somebody's way.
 */
#ifndef COD3_WATCHDOG_H
#define COD3_WATCHDOG_H

#include "pool/shared.h"

extern void watchdog_start(void);
extern void watchdog_arm(const SharedTable *table);
extern void watchdog_note_poll(void);
extern void watchdog_disarm(void);
extern bool watchdog_reset(void);

#endif
