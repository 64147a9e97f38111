/*
 * setting.c
 *	  Describes one setting of a monitor, and handles its value by that description alone.
 *
 * Each type of setting has a row of operations.  They get a pointer to the setting's member.  Where
 * the member is itself a pointer, only "load" and "accept" ever find it NULL.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "rows/scope.h"
#include "rules/rule_choice.h"
#include "store/setting.h"
#include "support/argument_checks.h"

typedef struct SettingOperations
{
	Oid sql_type;
	int size;

	/* These convert from and to a value of the SQL type. */
	void (*load)(const Setting *setting, void *member, Datum value);
	Datum (*datum)(const Setting *setting, const void *member);

	/* Like "load" for what a user gave, which it checks.  NULL if every value will do. */
	void (*accept)(const Setting *setting, void *member, Relation rel, Datum value);

	/* These are for a member that is a pointer, and get that pointer. */
	void *(*copy)(const void *value);
	bool (*equal)(const void *a, const void *b);
	void *(*rename)(void *value, const ColumnRename *rename);
	List *(*columns)(const void *value, Oid relid); /* needed only for reads_columns */
} SettingOperations;

static void
load_bool(const Setting *setting, void *member, Datum value)
{
	*(bool *) member = DatumGetBool(value);
}

static Datum
bool_datum(const Setting *setting, const void *member)
{
	return BoolGetDatum(*(const bool *) member);
}

static void
load_choice(const Setting *setting, void *member, Datum value)
{
	*(bool *) member = strcmp(TextDatumGetCString(value), setting->words[true]) == 0;
}

static Datum
choice_datum(const Setting *setting, const void *member)
{
	return CStringGetTextDatum(setting->words[*(const bool *) member]);
}

static void
accept_choice(const Setting *setting, void *member, Relation rel, Datum value)
{
	*(bool *) member = check_choice(setting->name, TextDatumGetCString(value), setting->words) > 0;
}

static void
load_int(const Setting *setting, void *member, Datum value)
{
	*(int *) member = DatumGetInt32(value);
}

static Datum
int_datum(const Setting *setting, const void *member)
{
	return Int32GetDatum(*(const int *) member);
}

static void
accept_int(const Setting *setting, void *member, Relation rel, Datum value)
{
	check_count(setting->name, DatumGetInt32(value), setting->min);
	load_int(setting, member, value);
}

static void
load_bigint(const Setting *setting, void *member, Datum value)
{
	*(int64 *) member = DatumGetInt64(value);
}

static Datum
bigint_datum(const Setting *setting, const void *member)
{
	return Int64GetDatum(*(const int64 *) member);
}

static void
accept_bigint(const Setting *setting, void *member, Relation rel, Datum value)
{
	check_count(setting->name, DatumGetInt64(value), setting->min);
	load_bigint(setting, member, value);
}

static void
load_share(const Setting *setting, void *member, Datum value)
{
	*(double *) member = DatumGetFloat8(value);
}

static Datum
share_datum(const Setting *setting, const void *member)
{
	return Float8GetDatum(*(const double *) member);
}

static void
accept_share(const Setting *setting, void *member, Relation rel, Datum value)
{
	check_share(setting->name, DatumGetFloat8(value));
	load_share(setting, member, value);
}

static void
load_interval(const Setting *setting, void *member, Datum value)
{
	*(Interval *) member = *DatumGetIntervalP(value);
}

static Datum
interval_datum(const Setting *setting, const void *member)
{
	return PointerGetDatum(member);
}

static void
load_text(const Setting *setting, void *member, Datum value)
{
	*(char **) member = TextDatumGetCString(value);
}

static Datum
text_datum(const Setting *setting, const void *member)
{
	return CStringGetTextDatum(*(char *const *) member);
}

/* Writes a field's name in its standard form, having checked that its column exists. */
static char *
standard_field(Relation rel, const char *text)
{
	FieldName name;

	scope_resolve_name(rel, text, false, &name);
	return field_name_format(&name);
}

static void
accept_field(const Setting *setting, void *member, Relation rel, Datum value)
{
	*(char **) member = standard_field(rel, TextDatumGetCString(value));
}

static void
accept_elements(const Setting *setting, void *member, Relation rel, Datum value)
{
	*(char **) member = field_name_format(scope_resolve_each(rel, TextDatumGetCString(value)));
}

static void *
copy_text(const void *text)
{
	return pstrdup(text);
}

static bool
equal_texts(const void *a, const void *b)
{
	return strcmp(a, b) == 0;
}

static void *
rename_in_field(void *field, const ColumnRename *rename)
{
	FieldName name;

	if (!field_name_parse(field, &name) || strcmp(name.column, rename->from) != 0)
		return field;
	name.column = rename->to;
	return field_name_format(&name);
}

static List *
field_columns(const void *field, Oid relid)
{
	FieldName name;

	return field_name_parse(field, &name) ? list_make1(makeString(name.column)) : NIL;
}

static void
load_list(const Setting *setting, void *member, Datum value)
{
	*(List **) member = array_names(value);
}

static Datum
list_datum(const Setting *setting, const void *member)
{
	return names_array(*(List *const *) member);
}

static void *
copy_list(const void *list)
{
	return copy_names(list);
}

static bool
equal_lists(const void *a, const void *b)
{
	return same_names(a, b);
}

static void
accept_fields(const Setting *setting, void *member, Relation rel, Datum value)
{
	List *fields = check_names(setting->name, value, !setting->not_empty);
	ListCell *cell;

	foreach(cell, fields)
		lfirst(cell) = standard_field(rel, lfirst(cell));
	*(List **) member = fields;
}

static void *
rename_in_fields(void *fields, const ColumnRename *rename)
{
	ListCell *cell;

	foreach(cell, (List *) fields)
		lfirst(cell) = rename_in_field(lfirst(cell), rename);
	return fields;
}

static void
accept_rules(const Setting *setting, void *member, Relation rel, Datum value)
{
	RuleChoice choice = rule_choice_parse(rel, check_names(setting->name, value, true));

	*(List **) member = rule_choice_format(&choice);
}

static void *
rename_in_rules(void *rules, const ColumnRename *rename)
{
	RuleChoice choice = rule_choice_parse(NULL, rules);
	ListCell *cell;

	foreach(cell, choice.rules)
		rule_rename_column(lfirst(cell), rename->from, rename->to);
	return rule_choice_format(&choice);
}

/* The filter's tree and approver are stored apart from it, and the caller adds them. */
static void
load_filter(const Setting *setting, void *member, Datum value)
{
	*(StoredFilter **) member = stored_filter_make(TextDatumGetCString(value), NULL, NULL);
}

static Datum
filter_datum(const Setting *setting, const void *member)
{
	return CStringGetTextDatum(stored_filter_sql(*(StoredFilter *const *) member));
}

static void
accept_filter(const Setting *setting, void *member, Relation rel, Datum value)
{
	*(StoredFilter **) member = stored_filter_create(rel, TextDatumGetCString(value));
}

static void *
copy_filter(const void *filter)
{
	return stored_filter_copy(filter);
}

static bool
equal_filters(const void *a, const void *b)
{
	return stored_filters_are_alike(a, b);
}

static void *
rename_in_filter(void *filter, const ColumnRename *rename)
{
	stored_filter_rename_column(filter, rename);
	return filter;
}

static List *
filter_columns(const void *filter, Oid relid)
{
	return stored_filter_columns(relid, filter);
}

static const SettingOperations operations[] = {
	[SETTING_BOOL] = {BOOLOID, sizeof(bool), load_bool, bool_datum},
	[SETTING_CHOICE] = {TEXTOID, sizeof(bool), load_choice, choice_datum, accept_choice},
	[SETTING_INT] = {INT4OID, sizeof(int), load_int, int_datum, accept_int},
	[SETTING_BIGINT] = {INT8OID, sizeof(int64), load_bigint, bigint_datum, accept_bigint},
	[SETTING_SHARE] = {FLOAT8OID, sizeof(double), load_share, share_datum, accept_share},
	[SETTING_INTERVAL] = {INTERVALOID, sizeof(Interval), load_interval, interval_datum},
	[SETTING_TEXT] = {TEXTOID, sizeof(void *), load_text, text_datum, NULL, copy_text, equal_texts},
	[SETTING_FIELD] = {TEXTOID, sizeof(void *), load_text, text_datum, accept_field, copy_text,
					   equal_texts, rename_in_field, field_columns},
	[SETTING_ELEMENTS] = {TEXTOID, sizeof(void *), load_text, text_datum, accept_elements,
						  copy_text, equal_texts, rename_in_field, field_columns},
	[SETTING_FIELDS] = {TEXTARRAYOID, sizeof(void *), load_list, list_datum, accept_fields,
						copy_list, equal_lists, rename_in_fields},
	[SETTING_RULES] = {TEXTARRAYOID, sizeof(void *), load_list, list_datum, accept_rules, copy_list,
					   equal_lists, rename_in_rules},
	[SETTING_FILTER] = {TEXTOID, sizeof(void *), load_filter, filter_datum, accept_filter,
						copy_filter, equal_filters, rename_in_filter, filter_columns},
};

static void *
member_of(const Setting *setting, const void *base)
{
	Assert(setting->size == operations[setting->type].size);
	return (char *) base + setting->offset;
}

/* What the member points to, or NULL if it is not a pointer. */
static void *
pointer_of(const Setting *setting, const void *base)
{
	return operations[setting->type].copy != NULL ? *(void **) member_of(setting, base) : NULL;
}

static bool
is_flagged(const Setting *setting, const void *base)
{
	return setting->flag_offset != 0 &&
		   *(const bool *) ((const char *) base + setting->flag_offset);
}

static void
set_flag(const Setting *setting, void *base, bool is_set)
{
	if (setting->flag_offset != 0)
		*(bool *) ((char *) base + setting->flag_offset) = is_set;
}

Oid
setting_sql_type(const Setting *setting)
{
	return operations[setting->type].sql_type;
}

void
setting_reset(const Setting *setting, void *base)
{
	memcpy(member_of(setting, base), &setting->by_default, setting->size);
	set_flag(setting, base, false);
}

/* Takes a value that was stored, and copies it. */
void
setting_load(const Setting *setting, void *base, Datum value)
{
	operations[setting->type].load(setting, member_of(setting, base), value);
	set_flag(setting, base, true);
}

/* Checks a value that a user gave for a monitor of "rel", and takes it in its standard form. */
void
setting_accept(const Setting *setting, void *base, Relation rel, Datum value)
{
	const SettingOperations *type = &operations[setting->type];

	if (type->accept != NULL)
		type->accept(setting, member_of(setting, base), rel, value);
	else
		type->load(setting, member_of(setting, base), value);
	set_flag(setting, base, true);
}

bool
setting_is_default(const Setting *setting, const void *base)
{
	return !is_flagged(setting, base) &&
		   memcmp(member_of(setting, base), &setting->by_default, setting->size) == 0;
}

/* The value to store.  It may point into "base". */
Parameter
setting_parameter(const Setting *setting, const void *base)
{
	const SettingOperations *type = &operations[setting->type];

	if (setting_is_default(setting, base) && !setting->always_stored)
		return (Parameter){.type = type->sql_type, .is_null = true};
	return (Parameter){type->datum(setting, member_of(setting, base)), type->sql_type};
}

bool
setting_is_equal(const Setting *setting, const void *base, const void *other)
{
	const void *a = pointer_of(setting, base);
	const void *b = pointer_of(setting, other);

	if (a != NULL && b != NULL)
		return operations[setting->type].equal(a, b);
	return is_flagged(setting, base) == is_flagged(setting, other) &&
		   memcmp(member_of(setting, base), member_of(setting, other), setting->size) == 0;
}

/* After "base" was made as a flat copy, gives it a copy of what the member points to. */
void
setting_unshare(const Setting *setting, void *base)
{
	const void *value = pointer_of(setting, base);

	if (value != NULL)
		*(void **) member_of(setting, base) = operations[setting->type].copy(value);
}

void
setting_rename_column(const Setting *setting, void *base, const ColumnRename *rename)
{
	void *value = pointer_of(setting, base);

	if (value != NULL)
		*(void **) member_of(setting, base) = operations[setting->type].rename(value, rename);
}

/* The names, as String nodes, of the columns that a monitor reads because of this setting. */
List *
setting_columns(const Setting *setting, const void *base, Oid relid)
{
	const void *value = pointer_of(setting, base);

	if (value == NULL || !setting->reads_columns)
		return NIL;
	Assert(operations[setting->type].columns != NULL);
	return operations[setting->type].columns(value, relid);
}
