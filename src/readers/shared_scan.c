/*
 * shared_scan.c
 *	  Feeds several sources of one table from one scan.
 *
 * The scan's row has a part for each source: whether the row is one of the source's, and then the
 * values of its scope.  A source's extras are computed only for its own rows, since they might
 * raise errors for others.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "nodes/makefuncs.h"

#include "readers/shared_scan.h"
#include "rows/elements.h"
#include "rows/scan.h"
#include "rules/verifier.h"
#include "support/flat_copy.h"

typedef struct Part
{
	int position; /* of the test, which the values follow */
	Expr *condition;
	ElementSink sink;
} Part;

static void
accept_row(void *arg, Row *row, int64 copies)
{
	ListCell *cell;

	foreach(cell, (List *) arg)
	{
		Part *part = lfirst(cell);
		int at = part->position;

		if (!row->nulls[at] && DatumGetBool(row->values[at]))
			sink_accept(element_sink(&part->sink),
						&(Row){row->values + at + 1, row->nulls + at + 1}, copies);
	}
}

/* A window's range is found by a scan of its own, or from an index. */
static Expr *
find_condition(Source *source)
{
	if (source->find_window != NULL)
	{
		Identity identity;
		Expr *range = source->find_window(source_begin_scans(source, &identity), source->budget);

		source_end_scans(source, &identity);
		source->condition = (Expr *) make_and_qual((Node *) source->condition, (Node *) range);
		source->find_window = NULL;
	}
	return source_condition(source);
}

static Part *
add_part(List **expressions, const ScanShare *share)
{
	Source *source = share->source;
	const Scope *scope = source->scope;
	Node *condition = make_and_qual((Node *) scope->filter, (Node *) find_condition(source));
	Part part = {list_length(*expressions),
				 (Expr *) (condition != NULL ? condition : makeBoolConst(true, false)),
				 {scope, source->budget, share->sink}};
	ListCell *cell;

	*expressions = lappend(*expressions, part.condition);
	foreach(cell, scope_expressions(scope, source->rel))
		*expressions = lappend(*expressions, foreach_current_index(cell) < scope->ncolumns
												 ? lfirst(cell)
												 : only_where(part.condition, lfirst(cell)));
	return flat_copy(&part);
}

static void
scan_together(const List *shares)
{
	const Source *first = ((const ScanShare *) linitial(shares))->source;
	Scope all = {.relid = first->scope->relid, .all_rows = true};
	List *conditions = NIL;
	List *parts = NIL;
	Identity identity;
	ListCell *cell;

	foreach(cell, shares)
	{
		parts = lappend(parts, add_part(&all.extras, lfirst(cell)));
		conditions = lappend(conditions, ((const Part *) llast(parts))->condition);
	}
	all.filter = make_orclause(conditions);
	identity = identity_assume(first->rel->rd_rel->relowner);
	scan_rows(&all, &(ScanRequest){first->budget}, (RowSink){accept_row, parts});
	identity_restore(&identity);
}

/*
 * Takes ScanShares, whose sources must all be scanned as the table's owner.  It takes more than one
 * scan only if their values are too many for one row.
 */
void
scan_for_all(const List *shares)
{
	int count;

	for (int first = 0; first < list_length(shares); first += count)
	{
		const ScanShare *share = list_nth(shares, first);
		int width = 0;

		for (count = 0; first + count < list_length(shares); count++)
		{
			const Source *source = ((const ScanShare *) list_nth(shares, first + count))->source;

			Assert(source->as_owner);
			width += 1 + scope_width(source->scope);
			if (count > 0 && width >= MaxTupleAttributeNumber)
				break;
		}
		if (count == 1)
			source_scan(share->source, share->sink);
		else
			scan_together(list_truncate(list_copy_tail(shares, first), count));
	}
}
