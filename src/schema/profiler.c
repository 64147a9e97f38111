/*
 * profiler.c
 *	  Compares the counted values of one field.
 *
 * Every order here is total, and never goes by the codes.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "utils/builtins.h"
#include "utils/typcache.h"
#include "utils/uuid.h"
#include "utils/varlena.h"

#include "fields/number_text.h"
#include "schema/profiler.h"

/* The order of the text would mislead where it is in doubt what number or time that spells. */
static ValueOrder
choose_order(const Profiler *profiler)
{
	const FieldFormat *format = &profiler->format;
	bool is_path = !OidIsValid(profiler->type->id);

	if (format->type == HIDDEN_JSON ||
		(format->doubt != DOUBT_NONE && format->doubt != DOUBT_PADDING &&
		 format->doubt != DOUBT_CODE))
		return ORDER_NONE;
	if (format->type != HIDDEN_NONE && (is_path || format->is_hidden))
		return ORDER_AS_READ;
	if (is_path || profiler->type->bytewise)
		return ORDER_AS_TEXT;
	return profiler->sort.comparator != NULL ? ORDER_AS_STORED : ORDER_NONE;
}

Profiler *
profiler_create(ValueCounts *counts, const FieldFormat *format)
{
	const ColumnType *type = value_counts_type(counts);
	Profiler *profiler = palloc(sizeof(Profiler));
	Oid less = InvalidOid;

	*profiler = (Profiler){counts, type, *format, .collation = type->collation};

	/* A view's column of strings may have no collation. */
	if (!OidIsValid(type->collation))
		profiler->collation = DEFAULT_COLLATION_OID;
	if (OidIsValid(type->id) && !type->bytewise)
		less = lookup_type_cache(type->id, TYPECACHE_LT_OPR)->lt_opr;
	if (OidIsValid(less))
	{
		profiler->sort.ssup_cxt = CurrentMemoryContext;
		profiler->sort.ssup_collation = profiler->collation;
		PrepareSortSupportFromOrderingOp(less, &profiler->sort);
	}
	profiler->order = choose_order(profiler);
	profiler->last_verdict = format_verdict(format, profiler->last_spelling);
	return profiler;
}

void
profiler_hold(Profiler *profiler, Code code, HeldValue *held)
{
	held->code = code;
	held->copies = value_counts_copies(profiler->counts, code);
	value_counts_get(profiler->counts, code, &held->counted);
	if (!spellings_equal(held->counted.spelling, profiler->last_spelling))
	{
		profiler->last_spelling = held->counted.spelling;
		profiler->last_verdict = format_verdict(&profiler->format, profiler->last_spelling);
	}
	held->verdict = profiler->last_verdict;
}

/* Such a string is compared as it stands, which is much quicker than making a numeric of it. */
static inline bool
is_plain_decimal(const Profiler *profiler, const HeldValue *held)
{
	return profiler->format.type == HIDDEN_FLOAT && !profiler->format.decimal_comma &&
		   held->counted.value.kind == VALUE_STRING && !held->counted.is_cut &&
		   !(held->counted.spelling.traits & (AMOUNT_ORNATE | AMOUNT_INEXACT));
}

/* Returns false for a value that has no place in the order.  Otherwise sets what it is put by. */
bool
profiler_find_place(const Profiler *profiler, HeldValue *held)
{
	const Value *value = &held->counted.value;

	if (profiler->order == ORDER_NONE || value->kind == VALUE_ARRAY || held->verdict != READ_VALUE)
		return false;
	if (profiler->order == ORDER_AS_READ)
		return is_plain_decimal(profiler, held) ||
			   lenient_read(&profiler->format, value, profiler->type, &held->typed) == READ_VALUE;
	if (profiler->order == ORDER_AS_TEXT)
		held->typed.value.text =
			value->kind == VALUE_STRING ? value->text : value_text(value, profiler->type);
	return true;
}

static Datum
as_numeric(const Value *number)
{
	return number->is_numeric ? number->datum : NumericGetDatum(int64_to_numeric(number->integer));
}

static inline int
compare_numbers(const Value *a, const Value *b)
{
	if (a->kind == VALUE_INTEGER && b->kind == VALUE_INTEGER)
		return (a->integer > b->integer) - (a->integer < b->integer);
	return DatumGetInt32(DirectFunctionCall2(numeric_cmp, as_numeric(a), as_numeric(b)));
}

static inline bool
is_number(const Value *value)
{
	return value->kind == VALUE_INTEGER || value->is_numeric;
}

/* The order of values that are otherwise alike.  Strings go by their bytes, which is quickest. */
int
profiler_compare_stored(Profiler *profiler, const HeldValue *a, const HeldValue *b)
{
	const Value *left = &a->counted.value;
	const Value *right = &b->counted.value;

	if (profiler->sort.comparator != NULL && profiler->type->kind != VALUE_INTEGER)
		return ApplySortComparator(left->datum, false, right->datum, false, &profiler->sort);
	if (is_number(left) && is_number(right))
		return compare_numbers(left, right);
	if (left->kind != right->kind)
		return (int) left->kind - (int) right->kind;
	return compare_images(a->counted.image, b->counted.image);
}

/* What a value that has its place is read as. */
const TypedValue *
profiler_typed_value(const Profiler *profiler, HeldValue *held)
{
	if (is_plain_decimal(profiler, held))
		lenient_read(&profiler->format, &held->counted.value, profiler->type, &held->typed);
	return &held->typed;
}

static inline int
compare_typed(HiddenType type, const TypedValue *a, const TypedValue *b)
{
	if (is_number_type(type))
		return compare_numbers(&a->value, &b->value);
	if (is_time_type(type))
		return (a->instant > b->instant) - (a->instant < b->instant);
	if (type == HIDDEN_UUID)
		return memcmp(DatumGetPointer(a->value.datum), DatumGetPointer(b->value.datum), UUID_LEN);
	return DatumGetBool(a->value.datum) - DatumGetBool(b->value.datum);
}

/* For two values that have their places. */
bool
profiler_is_less(Profiler *profiler, HeldValue *a, HeldValue *b)
{
	const Image *left = &a->typed.value.text;
	const Image *right = &b->typed.value.text;
	int order = 0;

	if (profiler->order == ORDER_AS_READ)
		order = is_plain_decimal(profiler, a) && is_plain_decimal(profiler, b)
					? compare_decimal_texts(a->counted.value.text, b->counted.value.text)
					: compare_typed(profiler->format.type, profiler_typed_value(profiler, a),
									profiler_typed_value(profiler, b));
	else if (profiler->order == ORDER_AS_TEXT)
		order = varstr_cmp(left->bytes, (int) left->length, right->bytes, (int) right->length,
						   profiler->collation);
	return (order != 0 ? order : profiler_compare_stored(profiler, a, b)) < 0;
}
