/*
 * advise.c
 *	  Gathers the kinds of advice.
 *
 * Candidates come from the source's rows, which a monitor may have narrowed.  A constraint binds
 * all rows, so each is tested against the whole table before it is advised (key_check.c).
 */
#include "compat.h"

#include "catalog/catalog.h"

#include "design/advice_keys.h"
#include "design/advice_rules.h"
#include "design/advice_weights.h"
#include "design/advise.h"
#include "design/odd_columns.h"
#include "rows/filter.h"
#include "support/storage.h"

/* The rules that advice is drawn from. */
#define MAX_LHS 2
#define MAX_RULES 200

/* Citus and TimescaleDB have rules of their own about which constraints a table can take. */
static void
advise_constraints(Adviser *adviser)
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
	if (kind != RELKIND_VIEW && kind != RELKIND_FOREIGN_TABLE)
		advise_unique(adviser);
	if (kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE)
		advise_foreign_keys(adviser);
}

/* Returns Advice, which is in the current memory context. */
List *
advise(Source *source)
{
	Adviser adviser = {source, source->rel, relation_sql(source->rel)};
	CodedTable *coded;
	RuleRanking ranking;

	if (IsCatalogNamespace(RelationGetNamespace(source->rel)))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot advise on system catalog \"%s\"", RelationGetRelationName(source->rel)),
			errhint("No statement may change it. cod3_rules() lists its rules."));
	leave_out_odd_columns(source);
	coded = coded_table_read(source, NULL);
	ranking = rank_rules(coded, &(RankingOptions){MAX_LHS, MAX_RULE_ERROR, NULLS_IGNORE, MAX_RULES,
												  1 << STANDING_RULE | 1 << STANDING_IMPLIED});
	if (source->rel->rd_rel->relkind != RELKIND_VIEW)
		advise_statistics(&adviser, coded, &ranking);
	if (source->row_security)
	{
		ereport(NOTICE, errmsg("cannot advise on constraints while row security hides rows"),
				errhint("Call this as a role that bypasses row security on the table."));
		return adviser.advice;
	}
	advise_constraints(&adviser);
	advise_lookup_tables(&adviser, coded, &ranking);
	return adviser.advice;
}
