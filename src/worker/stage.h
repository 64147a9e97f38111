/*
 * stage.h
 *	  An optional part of a monitor, which follows its rows and publishes in a table of its own.
 */
#ifndef COD3_STAGE_H
#define COD3_STAGE_H

#include "store/definition.h"

/* The first member of its maker's struct, which lives in the monitor's budget. */
typedef struct Stage Stage;
struct Stage
{
	RowSink sink; /* takes the rows that get past the window */

	/* After the table's rows, or a round's changes: in its transaction, as the table's owner. */
	void (*close_batch)(Stage *stage);

	/* For long work.  There is no transaction, and so no catalog. */
	void (*settle)(Stage *stage);

	bool (*must_publish)(const Stage *stage);

	/* With an open catalog.  Returns about how many bytes it wrote.  It may be rolled back. */
	int64 (*publish)(Stage *stage, const Definition *definition);
	void (*committed)(Stage *stage);
};

#endif
