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

#include "design/advice_references.h"
#include "design/advice_weights.h"
#include "design/declared_keys.h"
#include "design/key_columns.h"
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

/*
 * An index reads a path as text, in which 5 and "5" are equal, and with operators that fail on some
 * values of type json.  Nor can it take a long value.
 */
static bool
index_agrees_with_rule(const Key *key)
{
	for (int i = 0; i < key->size; i++)
	{
		const Field *field = key->parts[i]->field;

		if (field->base.column->type == JSONOID || field->tally.longest > MAX_IDENTIFIER_LENGTH ||
			(field_in_document(field) &&
			 field->base.kinds[field_usual_kind(field)] < field->base.rows) ||
			(field->type.kind == VALUE_OTHER && field->type.length < 0))
			return false;
	}
	return true;
}

/* For a key without duplicates among the rows of the filter, which may be NULL. */
char *
unique_statement(const Key *key, const char *filter)
{
	const Source *source = key->collection->source;
	KeyColumns columns = {0};
	Identity identity = {0};
	bool suits;

	for (int i = 0; i < key->size; i++)
		key_columns_add(&columns, source->rel, key->parts[i]->field);
	if (!columns.indexable || !index_agrees_with_rule(key) || !takes_constraints(source->rel))
		return NULL;

	/* Reading a partition key runs code as planning does. */
	source_begin_scans(source, &identity);
	suits = key_columns_suit_partitions(source->rel, &columns);
	source_end_scans(source, &identity);
	if (!suits)
		return NULL;
	if (filter != NULL)
		return psprintf("%s WHERE %s", key_columns_index_sql(source->rel, &columns, NULL), filter);
	return key_columns_index_sql(source->rel, &columns,
								 key_columns_index_name(source->rel, &columns));
}

/* It declares the parent's key first if need be, and spares the orphans that there are. */
char *
foreign_key_statement(const Reference *reference, bool has_orphans)
{
	Relation child = referring_collection(reference)->source->rel;
	const Source *parent = reference->key->collection->source;
	KeyColumns from = {0};
	KeyColumns to = {0};
	Identity identity = {0};
	bool has_key;

	if (!takes_constraints(child) || !takes_constraints(parent->rel) ||
		!foreign_key_columns(reference, child, &from, &to) ||
		(has_orphans && child->rd_rel->relkind == RELKIND_PARTITIONED_TABLE))
		return NULL;

	source_begin_scans(parent, &identity);
	has_key = has_unique_index(parent->rel, to.fields, true);
	source_end_scans(parent, &identity);
	if (!has_key && (reference->evidence.key_uniqueness < 1 || to.has_placeholders ||
					 unique_statement(reference->key, NULL) == NULL))
		return NULL;
	return foreign_key_sql(child, &from, parent->rel, &to, has_key, has_orphans);
}
