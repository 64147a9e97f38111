/*
 * support_spool.c
 *	  Sets rows aside until it is known which fields have enough support.
 */
#include "compat.h"

#include "coded/support_spool.h"
#include "rows/elements.h"
#include "rows/row_spool.h"

struct SupportSpool
{
	Encoder *encoder;
	RowSpool *rows;		  /* the table's, even if the scope is about their elements */
	uint64 last_document; /* the number of the one whose element came last */
};

SupportSpool *
support_spool_create(Encoder *encoder)
{
	SupportSpool *spool = palloc(sizeof(SupportSpool));

	*spool = (SupportSpool){encoder, row_spool_create(encoder->budget, encoder->scope)};
	return spool;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	SupportSpool *spool = arg;

	encoder_survey(spool->encoder, row);
	if (row->element != NULL)
	{
		if (row_element_at(row, 0)->number == spool->last_document)
			return;
		spool->last_document = row_element_at(row, 0)->number;
	}
	row_spool_add(spool->rows, row);
}

/* The encoder surveys each row on its way. */
RowSink
support_spool_sink(SupportSpool *spool)
{
	return (RowSink){accept_row, spool};
}

/* Hands on the rows as they came, and ends the spool. */
void
support_spool_drain(SupportSpool *spool, RowSink sink)
{
	ElementSink elements = {spool->encoder->scope, spool->encoder->budget, sink};

	row_spool_feed(spool->rows, element_sink(&elements));
	row_spool_close(spool->rows);
}
