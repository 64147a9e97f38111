/*
 * publish.h
 *	  Writes a monitor's answer, or its error, where readers find it.
 */
#ifndef COD3_PUBLISH_H
#define COD3_PUBLISH_H

#include "monitor/monitor.h"

extern bool publish_is_needed(const Monitor *monitor);
extern void publish_monitor(Monitor *monitor);
extern void publish_committed(Monitor *monitor);

#endif
