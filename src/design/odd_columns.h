/*
 * odd_columns.h
 *	  Keeps advice away from json columns on which the server's own operators fail.
 */
#ifndef COD3_ODD_COLUMNS_H
#define COD3_ODD_COLUMNS_H

#include "rows/source.h"

extern void leave_out_odd_columns(Source *source);

#endif
