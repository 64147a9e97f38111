/*
 * panes.h
 *	  Decides which panes an overseer holds, and has the table read for those that it lacks.
 */
#ifndef COD3_PANES_H
#define COD3_PANES_H

#include "overseer/options.h"
#include "overseer/pane_map.h"
#include "overseer/sparse_counts.h"
#include "window/window.h"

/*
 * So many panes are held after they have left the window: one to close the record of the slide
 * that has just ended, and one more for that record's supports at the slide before.
 */
#define TRAILING_PANES 2

typedef struct Pane
{
	SparseCounts counts;  /* the caller's; it must count the rows */
	TimestampTz earliest; /* no row is earlier */
	bool damaged;		  /* must it be read again? */
} Pane;

typedef struct PaneHooks
{
	WindowRefill read; /* feeds the caller's sink */
	void (*forget)(void *arg, PaneRange range);
	void *arg;
} PaneHooks;

typedef struct Panes
{
	Budget *budget;
	const Scope *scope;
	PaneHooks hooks;
	int64 length; /* in microseconds; 0 if all rows are in pane 0 */
	int count;	  /* in a window */

	/* Exactly the table's rows in the panes of "complete" are held. */
	PaneMap held;
	PaneRange complete;
	PaneRange reading; /* rows outside this are passed over */
	TimestampTz horizon;

	/* The open pane.  A window that ends at the latest row has none until there is such a row. */
	bool has_end;
	int64 last;
} Panes;

extern Panes *panes_create(Budget *budget, const Scope *scope, const OverseerOptions *options,
						   PaneHooks hooks);
extern Pane *panes_admit(Panes *panes, Row *row, int64 copies, int64 *number);
extern void panes_advance(Panes *panes, TimestampTz now);
extern bool panes_repair(Panes *panes);
extern Expr *panes_condition(const Panes *panes, PaneRange range);
extern void panes_read(Panes *panes, PaneRange range);
extern PaneRange panes_window(const Panes *panes);
extern TimestampTz pane_start(const Panes *panes, int64 pane);

#endif
