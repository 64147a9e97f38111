/*
 * statements.c
 *	  Writes the constraints that would enforce suggested rules.
 *
 * Each function returns NULL unless its statement is sure to succeed on the present rows.  Advice
 * scans the table to know that, but here the rule has been checked already.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "rows/filter.h"
#include "rules/rule.h"
#include "suggest/statements.h"
#include "support/storage.h"

/* Citus and TimescaleDB have rules of their own about which constraints a table can take. */
static bool
takes_constraints(Relation rel)
{
	Oid relid = RelationGetRelid(rel);
	char kind = rel->rd_rel->relkind;

	return (kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE) &&
		   !relation_is_distributed(relid) && !relation_is_hypertable(relid);
}

/* For not_null and check.  A column of documents may be NOT NULL, and yet hold a JSON null. */
char *
row_rule_statement(Relation rel, const Suggestion *suggestion)
{
	const RuleKind *kind = rule_kind_of(suggestion->rule);
	const Rule *rule;
	const char *test;

	if (kind->offence == NULL || suggestion->max_error > 0 || !takes_constraints(rel))
		return NULL;
	rule = rule_parse(rel, suggestion->rule);
	test = rule->predicate_sql;
	if (test == NULL)
	{
		Expr *offence = kind->offence(rule, rel);

		if (IsA(offence, NullTest) && suggestion->filter == NULL)
			return psprintf("ALTER TABLE %s ALTER COLUMN %s SET NOT NULL", relation_sql(rel),
							quote_identifier(((FieldName *) linitial(rule->fields))->column));
		test = psprintf("NOT %s", expression_to_portable_sql(rel, offence));
	}
	if (suggestion->filter != NULL)
		test = psprintf("(%s) IS NOT TRUE OR (%s)", suggestion->filter, test);
	return psprintf("ALTER TABLE %s ADD CHECK (%s)", relation_sql(rel), test);
}
