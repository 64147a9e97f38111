/*
 * advise.c
 *	  Gathers the kinds of advice.
 *
 * Candidates come from the source's rows, which a monitor, a filter or a sample may have narrowed.
 * A constraint binds all rows, so each is tested against the whole table before it is advised
 * (key_check.c).  No statement needs another, so a user may leave out any.
 */
#include "compat.h"

#include "access/relation.h"
#include "catalog/catalog.h"

#include "design/advice_lookups.h"
#include "design/advice_references.h"
#include "design/advice_statistics.h"
#include "design/advice_unique.h"
#include "design/advice_weights.h"
#include "design/advise.h"
#include "design/odd_columns.h"
#include "repairs/table_loader.h"
#include "rows/filter.h"
#include "support/storage.h"

/* Citus and TimescaleDB have rules of their own about which constraints a table can take. */
static bool
has_own_constraint_rules(Oid relid)
{
	return relation_is_distributed(relid) || relation_is_hypertable(relid);
}

static bool
is_table(Relation rel)
{
	return rel->rd_rel->relkind == RELKIND_RELATION ||
		   rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
}

/*
 * A search for references reads all the tables around, whichever it is for.  So advice on several
 * relations, given by OID, shares one.  Returns NULL if none of them could get a foreign key.
 */
ReferenceSearch *
begin_shared_search(const List *rels)
{
	List *referring = NIL;
	ListCell *cell;

	foreach(cell, rels)
	{
		Oid relid = lfirst_oid(cell);
		Relation rel = open_readable_relation(relid);

		if (is_table(rel) && !IsCatalogNamespace(RelationGetNamespace(rel)) &&
			!has_own_constraint_rules(relid) && !row_security_applies(relid) &&
			may_read_every_column(rel))
			referring = lappend_oid(referring, relid);
		relation_close(rel, NoLock);
	}
	return referring != NIL ? find_references_to_advise(referring, NULL) : NULL;
}

static void
advise_constraints(Adviser *adviser, const CodedTable *coded)
{
	char kind = adviser->rel->rd_rel->relkind;

	if (has_own_constraint_rules(RelationGetRelid(adviser->rel)))
	{
		ereport(NOTICE,
				errmsg("cannot advise on constraints of a distributed table or a hypertable"),
				errhint("cod3_identifiers() and cod3_references() list the candidates."));
		return;
	}
	/* A reference is seldom meant to be unique, so the foreign keys must be known first. */
	if (is_table(adviser->rel))
		advise_foreign_keys(adviser);
	if (kind != RELKIND_VIEW && kind != RELKIND_FOREIGN_TABLE)
		advise_unique(adviser, coded);
}

/* Returns Advice, which is in the current memory context.  The search may be NULL. */
List *
advise(Source *source, ReferenceSearch *shared_search)
{
	Adviser adviser = {source, source->rel, relation_sql(source->rel), .names = name_set_create(),
					   .shared_search = shared_search};
	CodedTable *coded;
	CodedReading *reading;

	if (IsCatalogNamespace(RelationGetNamespace(source->rel)))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot advise on system catalog \"%s\"", RelationGetRelationName(source->rel)),
			errhint("No statement may change it. cod3_rules() lists its rules."));
	leave_out_odd_columns(source);
	coded = coded_table_read(source, NULL);
	reading = coded_reading_create(source->budget, coded);
	coded_reading_clear(reading, coded);
	if (source->rel->rd_rel->relkind != RELKIND_VIEW)
		advise_statistics(&adviser, coded, reading);
	if (source->row_security)
	{
		ereport(NOTICE, errmsg("cannot advise on constraints while row security hides rows"),
				errhint("Call this as a role that bypasses row security on the table."));
		return adviser.advice;
	}
	pager_give_way(coded->pager, SIZE_MAX);
	advise_constraints(&adviser, coded);
	advise_lookup_tables(&adviser, coded, reading);
	return adviser.advice;
}
