/*
 * key_probe.c
 *	  Gathers some keys, and reads the rows that have them through an index.
 *
 * A probe is a scan with a condition, so the planner sees to partitions and to indexes that have
 * gone.  It may bring rows that have other keys too, and its caller must pass over those.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "rules/key_probe.h"
#include "support/pinned_settings.h"

/* The planner makes a path for each alternative, but only one for an array. */
#define MAX_KEYS 2048
#define MAX_ALTERNATIVES 64
#define MAX_BYTES ((Size) 256 * 1024)

#define NO_SOLE_FIELD (-1)

/* The type in which a key is compared, such as text for varchar. */
static Oid
operand_type(const KeyIndex *index, int field)
{
	Oid type = getBaseType(exprType(list_nth(index->keys, field)));
	Oid left;
	Oid right;

	op_input_types(default_equality(type), &left, &right);
	return IsPolymorphicType(left) || left == RECORDOID ? type : left;
}

static Expr *
operand(const KeyIndex *index, int field)
{
	Expr *key = list_nth(index->keys, field);
	Oid type = operand_type(index, field);

	return exprType((Node *) key) == type
			   ? key
			   : (Expr *) makeRelabelType(key, type, -1, exprCollation((Node *) key),
										  COERCE_IMPLICIT_CAST);
}

/* Copies a value that has the type of a field's key. */
Const *
key_constant(const KeyIndex *index, int field, Datum value)
{
	Oid type = operand_type(index, field);
	int16 length;
	bool by_value;

	get_typlenbyval(type, &length, &by_value);
	value = length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value))
						 : datumCopy(value, by_value, length);
	return makeConst(type, -1, list_nth_oid(index->collations, field), length, value, false,
					 by_value);
}

KeyProbe
key_probe_begin(const KeyIndex *index)
{
	KeyProbe probe = {index, .sole_field = NO_SOLE_FIELD};
	int count = 0;

	for (int i = 0; i < list_length(index->keys); i++)
		if (list_nth(index->keys, i) != NULL)
			probe.sole_field = count++ == 0 && OidIsValid(get_array_type(operand_type(index, i)))
								   ? i
								   : NO_SOLE_FIELD;
	return probe;
}

static Expr *
any_of(List *conditions)
{
	return list_length(conditions) == 1 ? linitial(conditions) : make_orclause(conditions);
}

static Expr *
has_value(const KeyIndex *index, int field, const List *values)
{
	List *tests = NIL;
	ListCell *cell;

	if (values == NIL)
	{
		NullTest *test = makeNode(NullTest);

		test->arg = list_nth(index->keys, field);
		test->nulltesttype = IS_NULL;
		return (Expr *) test;
	}
	foreach(cell, values)
		tests = lappend(tests, make_opclause(default_equality(exprType(lfirst(cell))), BOOLOID,
											 false, operand(index, field), lfirst(cell), InvalidOid,
											 list_nth_oid(index->collations, field)));
	return any_of(tests);
}

/*
 * For each field in the index, a key has the key_constants that stand for its value, or NIL for
 * NULL.
 */
void
key_probe_add(KeyProbe *probe, List *const *values)
{
	const KeyIndex *index = probe->index;
	bool joins_array = probe->sole_field != NO_SOLE_FIELD && values[probe->sole_field] != NIL;
	List *tests = NIL;
	ListCell *cell;

	for (int i = 0; i < list_length(index->keys); i++)
	{
		if (list_nth(index->keys, i) == NULL)
			continue;
		foreach(cell, values[i])
		{
			const Const *value = lfirst(cell);

			probe->bytes +=
				sizeof(Const) + datumGetSize(value->constvalue, value->constbyval, value->constlen);
		}
		if (!joins_array)
			tests = lappend(tests, has_value(index, i, values[i]));
	}
	probe->nkeys++;
	if (joins_array)
		probe->values = list_concat(probe->values, values[probe->sole_field]);
	else
		probe->alternatives = lappend(probe->alternatives, make_ands_explicit(tests));
}

bool
key_probe_is_full(const KeyProbe *probe)
{
	return probe->nkeys >= MAX_KEYS || list_length(probe->alternatives) >= MAX_ALTERNATIVES ||
		   probe->bytes >= MAX_BYTES;
}

static Expr *
is_in_array(const KeyProbe *probe)
{
	const Const *first = linitial(probe->values);
	Datum *elements = palloc(list_length(probe->values) * sizeof(Datum));
	ScalarArrayOpExpr *test = makeNode(ScalarArrayOpExpr);
	int16 length;
	bool by_value;
	char alignment;
	ArrayType *array;

	for (int i = 0; i < list_length(probe->values); i++)
		elements[i] = ((const Const *) list_nth(probe->values, i))->constvalue;
	get_typlenbyvalalign(first->consttype, &length, &by_value, &alignment);
	array = construct_array(elements, list_length(probe->values), first->consttype, length,
							by_value, alignment);
	test->opno = default_equality(first->consttype);
	test->opfuncid = get_opcode(test->opno);
	test->useOr = true;
	test->inputcollid = first->constcollid;
	test->args = list_make2(operand(probe->index, probe->sole_field),
							makeConst(get_array_type(first->consttype), -1, first->constcollid, -1,
									  PointerGetDatum(array), false, false));
	test->location = -1;
	return (Expr *) test;
}

/* Without statistics, the planner takes a few hundred keys for most of the table. */
void
key_probe_read(const KeyProbe *probe, const TableReader *reader)
{
	List *alternatives = probe->alternatives;
	int level;

	if (probe->nkeys == 0)
		return;
	if (probe->values != NIL)
		alternatives = lappend(list_copy(alternatives), is_in_array(probe));
	level = NewGUCNestLevel();
	set_nested_option("enable_seqscan", "off");
	reader->read(reader->arg, (Expr *) make_and_qual((Node *) any_of(alternatives),
													 (Node *) probe->index->predicate));
	AtEOXact_GUC(true, level);
}
