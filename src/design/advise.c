/*
 * advise.c
 *	  Gathers the kinds of advice.
 *
 * Candidates come from the source's rows, which a monitor, a filter or a sample may have narrowed.
 * A constraint binds all rows, so each is tested against the whole table before it is advised
 * (key_check.c).  No statement needs another, so a user may leave out any.
 */
#include "compat.h"

#include "catalog/catalog.h"

#include "design/advice_lookups.h"
#include "design/advice_references.h"
#include "design/advice_statistics.h"
#include "design/advice_unique.h"
#include "design/advice_weights.h"
#include "design/advise.h"
#include "design/odd_columns.h"
#include "rows/filter.h"
#include "support/storage.h"

/* Citus and TimescaleDB have rules of their own about which constraints a table can take. */
static void
advise_constraints(Adviser *adviser, const CodedTable *coded)
{
	Oid relid = RelationGetRelid(adviser->rel);
	char kind = adviser->rel->rd_rel->relkind;

	if (relation_is_distributed(relid) || relation_is_hypertable(relid))
	{
		ereport(NOTICE,
				errmsg("cannot advise on constraints of a distributed table or a hypertable"),
				errhint("cod3_identifiers() and cod3_references() list the candidates."));
		return;
	}
	/* A reference is seldom meant to be unique, so the foreign keys must be known first. */
	if (kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE)
		advise_foreign_keys(adviser);
	if (kind != RELKIND_VIEW && kind != RELKIND_FOREIGN_TABLE)
		advise_unique(adviser, coded);
}

/* Returns Advice, which is in the current memory context. */
List *
advise(Source *source)
{
	Adviser adviser = {source, source->rel, relation_sql(source->rel), .names = name_set_create()};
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
	advise_constraints(&adviser, coded);
	advise_lookup_tables(&adviser, coded, reading);
	return adviser.advice;
}
