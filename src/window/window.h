/*
 * window.h
 *	  Holds a window's rows, and sends them on as they enter and, as negative tuples, leave.
 */
#ifndef COD3_WINDOW_H
#define COD3_WINDOW_H

#include "support/budget.h"
#include "window/range.h"

typedef struct Window Window;

/* Feeds the window's sink the table's rows that meet a condition. */
typedef void (*WindowRefill)(void *arg, Expr *condition);

/* How to reach the table.  "read" must feed the sink of whoever is given this. */
typedef struct TableReader
{
	WindowRefill read;
	void *arg;
	TimestampTz now;
} TableReader;

extern Window *window_create(Budget *budget, const Scope *scope, RowSink downstream);
extern RowSink window_sink(Window *window);
extern void window_advance(Window *window, TimestampTz now, WindowRefill refill, void *arg);
extern void window_redirect(Window *window, RowSink downstream);
extern void window_send_rows(Window *window, RowSink sink);
extern void window_fill_like(Window *window, const Window *model, WindowRefill refill, void *arg);
extern void window_drop_values(Window *window, int position, int count);
extern Expr *window_condition(const Window *window);

#endif
