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

extern Window *window_create(Budget *budget, const Scope *scope, RowSink downstream);
extern RowSink window_sink(Window *window);
extern void window_advance(Window *window, TimestampTz now, WindowRefill refill, void *arg);
extern void window_start_empty(Window *window);
extern void window_expire(Window *window);
extern int window_compare_keys(Window *window, Datum a, Datum b);
extern Expr *window_condition(const Window *window);

#endif
