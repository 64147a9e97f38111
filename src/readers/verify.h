/*
 * verify.h
 *	  Compares what a monitor has published with a recomputation.
 */
#ifndef COD3_VERIFY_H
#define COD3_VERIFY_H

#include "nodes/pg_list.h"

extern List *verify_monitor(Oid relid, const char *monitor);

#endif
