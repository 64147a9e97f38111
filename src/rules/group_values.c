/*
 * group_values.c
 *	  The values of one row in the fields of a GroupChecker, before they are coded.
 *
 * A coder keeps whatever it is given.  So a row that may not be counted is hashed, set aside and
 * sought in an index in this form.
 */
#include "compat.h"

#include "access/detoast.h"
#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/tuptable.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"
#include "utils/numeric.h"

#include "rules/group_values.h"

/* It lies in the current memory context.  The checker must read no expressions and no elements. */
GroupValues
group_values_create(GroupChecker *checker)
{
	int count = checker->nfields;
	TupleDesc descriptor = CreateTemplateTupleDesc(count);

	for (int i = 0; i < count; i++)
		TupleDescInitEntry(descriptor, (AttrNumber) (i + 1), NULL,
						   checker->fields[i].is_path ? JSONBOID : checker->fields[i].column->type,
						   -1, 0);
	return (GroupValues){checker,
						 palloc0(count * sizeof(GroupValue)),
						 palloc(count * sizeof(bool)),
						 palloc(count * sizeof(Code)),
						 palloc(count * sizeof(Datum)),
						 MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple)};
}

static inline bool
is_varlena(const GroupValues *values, int field)
{
	return TupleDescAttr(values->slot->tts_tupleDescriptor, field)->attlen == -1;
}

static void
make_images(GroupValues *values)
{
	for (int i = 0; i < values->checker->rule.nlhs; i++)
	{
		const CheckedField *field = &values->checker->fields[i];
		GroupValue *value = &values->fields[i];

		if (!values->nulls[i])
			value->image = field->is_path ? json_image(&value->leaf)
										  : datum_image(coder_equality(field->coder), value->datum,
														&value->space);
	}
}

static void
note_scale(GroupValues *values, GroupValue *value)
{
	Datum number = NumericGetDatum(value->leaf.val.numeric);
	int scale = DatumGetInt32(DirectFunctionCall1(numeric_scale, number));
	MemoryContext caller;

	if (scale == 0 || bms_is_member(scale, value->padded_scales) ||
		scale == DatumGetInt32(DirectFunctionCall1(numeric_min_scale, number)))
		return;
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(values->fields));
	value->padded_scales = bms_add_member(value->padded_scales, scale);
	MemoryContextSwitchTo(caller);
}

/* The checker must have just found which of its fields the row has a value in. */
void
group_values_of_row(GroupValues *values, Row *row)
{
	const GroupChecker *checker = values->checker;

	for (int i = 0; i < checker->nfields; i++)
	{
		const CheckedField *field = &checker->fields[i];
		GroupValue *value = &values->fields[i];

		values->nulls[i] = checker->codes[i] == NULL_CODE;
		if (values->nulls[i])
			continue;
		if (field->is_path)
			value->leaf = field->leaf;
		else
			value->datum = is_varlena(values, i) ? row_detoasted(row, field->position)
												 : row->values[field->position];
		if (field->is_path && field->leaf.type == jbvNumeric && i < checker->rule.nlhs)
			note_scale(values, value);
	}
	make_images(values);
}

static void
load_slot(GroupValues *values)
{
	slot_getallattrs(values->slot);
	for (int i = 0; i < values->checker->nfields; i++)
	{
		GroupValue *value = &values->fields[i];

		value->datum = values->slot->tts_values[i];
		values->nulls[i] = values->slot->tts_isnull[i];
		if (!values->nulls[i] && values->checker->fields[i].is_path)
			jsonb_as_value(DatumGetJsonbP(value->datum), &value->leaf);
	}
	make_images(values);
}

void
group_values_of_tuple(GroupValues *values, MinimalTuple tuple)
{
	ExecStoreMinimalTuple(tuple, values->slot, false);
	load_slot(values);
}

/* Returns false after the last, and the store may then be ended. */
bool
group_values_fetch(GroupValues *values, Tuplestorestate *store)
{
	MemoryContext caller = MemoryContextSwitchTo(values->slot->tts_mcxt);
	bool found = tuplestore_gettupleslot(store, true, false, values->slot);

	MemoryContextSwitchTo(caller);
	if (found)
		load_slot(values);
	return found;
}

void
group_values_of_group(GroupValues *values, Code group)
{
	const GroupChecker *checker = values->checker;

	group_counter_load_row(checker->counter, group_counter_last_tally(checker->counter, group),
						   values->codes);
	for (int i = 0; i < checker->rule.nlhs; i++)
	{
		GroupValue *value = &values->fields[i];

		values->nulls[i] = values->codes[i] == NULL_CODE;
		if (!values->nulls[i])
			value->image = coder_image(checker->fields[i].coder, values->codes[i], &value->space);
	}
}

uint64
group_values_hash(const GroupValues *values)
{
	uint64 hash = 0;

	for (int i = 0; i < values->checker->rule.nlhs; i++)
		hash = hash_combine64(
			hash, values->nulls[i]
					  ? 0
					  : value_image_hash(coder_equality(values->checker->fields[i].coder),
										 values->fields[i].image));
	return hash;
}

bool
group_values_have_null(const GroupValues *values)
{
	return memchr(values->nulls, true, values->checker->rule.nlhs) != NULL;
}

/* Could any index on the fields find all rows with these values? */
bool
group_values_can_be_sought(const GroupValues *values)
{
	for (int i = 0; i < values->checker->rule.nlhs; i++)
		if (values->checker->fields[i].is_path &&
			(values->nulls[i] || values->fields[i].image.method == EQUAL_JSON_CONTAINER))
			return false;
	return true;
}

/* About how many bytes the coders would keep. */
Size
group_values_size(const GroupValues *values)
{
	Size size = 0;

	for (int i = 0; i < values->checker->nfields; i++)
	{
		const GroupValue *value = &values->fields[i];

		if (values->nulls[i])
			continue;
		if (values->checker->fields[i].is_path)
			size += json_image(&value->leaf).image.length;
		else if (is_varlena(values, i))
			size += VARSIZE_ANY(DatumGetPointer(value->datum));
	}
	return size;
}

const Code *
group_values_code(GroupValues *values, bool with_rhs)
{
	const GroupChecker *checker = values->checker;

	for (int i = 0; i < (with_rhs ? checker->nfields : checker->rule.nlhs); i++)
	{
		const CheckedField *field = &checker->fields[i];

		values->codes[i] = values->nulls[i] ? NULL_CODE
						   : field->is_path
							   ? coder_code_json(field->coder, &values->fields[i].leaf)
							   : coder_code_datum(field->coder, values->fields[i].datum);
	}
	return values->codes;
}

static Datum
datum_of(const GroupValues *values, int field)
{
	GroupValue *value = &values->fields[field];

	return values->checker->fields[field].is_path ? JsonbPGetDatum(JsonbValueToJsonb(&value->leaf))
												  : value->datum;
}

static void
make_datums(GroupValues *values)
{
	for (int i = 0; i < values->checker->nfields; i++)
		values->datums[i] = values->nulls[i] ? (Datum) 0 : datum_of(values, i);
}

MinimalTuple
group_values_tuple(GroupValues *values)
{
	make_datums(values);
	return form_minimal_tuple(values->slot->tts_tupleDescriptor, values->datums, values->nulls);
}

/* Stores the left side, and drops the right side from the values in hand. */
void
group_values_store(GroupValues *values, Tuplestorestate *store)
{
	if (values->checker->rule.rhs != NO_FIELD)
		values->nulls[values->checker->rule.rhs] = true;
	make_datums(values);
	tuplestore_putvalues(store, values->slot->tts_tupleDescriptor, values->datums, values->nulls);
}

/* Returns every text that ->> gives for a path's values that are equal to this scalar. */
static List *
texts_of(const GroupValue *value)
{
	List *texts;
	const char *point;
	int scale;

	if (value->leaf.type != jbvNumeric)
		return list_make1(pnstrdup(value->image.image.bytes, value->image.image.length));
	texts = list_make1(numeric_normalize(value->leaf.val.numeric));
	point = strchr(linitial(texts), '.');
	scale = point != NULL ? (int) strlen(point + 1) : 0;
	for (int padded = scale; (padded = bms_next_member(value->padded_scales, padded)) >= 0;)
		texts = lappend(texts, psprintf("%s%s%0*d", (char *) linitial(texts), scale == 0 ? "." : "",
										padded - scale, 0));
	return texts;
}

/* The values must be such as can be sought. */
void
group_values_add_to_probe(const GroupValues *values, KeyProbe *probe)
{
	const KeyIndex *index = probe->index;
	List **sought = palloc0(values->checker->rule.nlhs * sizeof(List *));
	ListCell *cell;

	for (int i = 0; i < values->checker->rule.nlhs; i++)
	{
		const Node *key = list_nth(index->keys, i);

		if (key == NULL || values->nulls[i])
			continue;
		if (!values->checker->fields[i].is_path || exprType(key) != TEXTOID)
			sought[i] = list_make1(key_constant(index, i, datum_of(values, i)));
		else
			foreach(cell, texts_of(&values->fields[i]))
				sought[i] =
					lappend(sought[i], key_constant(index, i, CStringGetTextDatum(lfirst(cell))));
	}
	key_probe_add(probe, sought);
}
