/*
 * window_format.h
 *	  Chooses a window's format from the stored rows, where single values leave it in doubt.
 */
#ifndef COD3_WINDOW_FORMAT_H
#define COD3_WINDOW_FORMAT_H

#include "window/spec.h"

extern char *window_format_choose(const Scope *scope, Budget *budget, uint64 most_rows);

#endif
