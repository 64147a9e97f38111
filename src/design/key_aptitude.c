/*
 * key_aptitude.c
 *	  What a field's name, type and values say about its fitness to be a key.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "common/string.h"
#include "parser/scansup.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "design/advice_weights.h"
#include "design/coded_fields.h"
#include "design/key_aptitude.h"
#include "design/lookup_weights.h"
#include "rows/coded_value.h"
#include "schema/field.h"
#include "support/object_names.h"
#include "words/name_meaning.h"

typedef struct JudgedField
{
	const char *name;
	Naming naming;
	bool is_judged; /* that reads its values, so it waits until someone asks */
	KeyAptitude aptitude;
} JudgedField;

struct KeyJudge
{
	const CodedTable *table;
	const CodedReading *reading;
	Vocabulary *vocabulary;
	JudgedField *fields;
};

KeyJudge *
key_judge_create(const CodedTable *table, const CodedReading *reading)
{
	KeyJudge *judge = palloc(sizeof(KeyJudge));

	pager_give_way(table->pager, SIZE_MAX);
	*judge = (KeyJudge){table, reading, vocabulary_create(table->budget, false),
						palloc0((table->columns.nfields + 1) * sizeof(JudgedField))};
	for (int field = 0; field < table->columns.nfields; field++)
	{
		JudgedField *own = &judge->fields[field];

		own->name = path_step_name(path_named_step(encoder_field(table->encoder, field)->path));
		own->naming = name_interpret(judge->vocabulary, &(NameInContext){own->name}, &(Words){0});
		budget_poll(table->budget);
	}
	return judge;
}

/* Is it a scalar that a foreign key can compare?  An enum's operators take no domain over it. */
static bool
type_suits_key(const ScopeColumn *column)
{
	return column->is_document ||
		   (OidIsValid(lookup_type_cache(column->type, TYPECACHE_LT_OPR)->lt_opr) &&
			column->type != JSONBOID && !type_is_array(column->type) &&
			!type_is_rowtype(column->type) && !(type_is_enum(column->type) && column->has_domain));
}

static bool
names_period(const JudgedField *field)
{
	static const char *const periods[] = {"hour", "day", "week", "month", "quarter", "year"};
	const char *name = readable_name(field->name, "");

	for (int i = 0; i < (int) lengthof(periods); i++)
		if (strstr(name, periods[i]) != NULL)
			return true;
	return false;
}

/* Times of day are written in too many ways to be known by their values, as 730 or "7:30 a.m.". */
static bool
names_time(const JudgedField *field)
{
	return pg_str_endswith(readable_name(field->name, ""), "time");
}

static int
count_words(const char *text)
{
	int count = 0;

	for (const char *at = text; *at != '\0'; at++)
		count += !scanner_isspace(*at) && (at == text || scanner_isspace(at[-1]));
	return count;
}

static KeyAptitude
aptitude_of_values(const KeyJudge *judge, int field)
{
	const Encoder *encoder = judge->table->encoder;
	Code nvalues = encoder_count_values(encoder, field);
	Code nexamined = Min(nvalues, VALUES_EXAMINED);
	HiddenType type = coded_reading_format(judge->reading, field)->type;
	Size length = 0;
	Size nwords = 0;
	Code nserial = 0;

	if (type == HIDDEN_BOOLEAN || coded_field_is_measured(judge->table, judge->reading, field) ||
		names_time(&judge->fields[field]))
		return APT_NONE;
	if (type == HIDDEN_DATE || encoder_field(encoder, field)->column->type == DATEOID)
		return APT_DATE;
	for (Code i = 0; i < nexamined; i++)
	{
		CodedValue value = coded_value_of(encoder, field, 1 + i * (nvalues / nexamined));
		const char *text = coded_value_text(&value);

		length += strlen(text);
		nwords += count_words(text);
		nserial +=
			isdigit((unsigned char) text[0]) && strtod(text, NULL) <= MAX_SERIAL_SPREAD * nvalues;
	}
	if (length > (Size) nexamined * MAX_IDENTIFIER_LENGTH ||
		nwords > (Size) nexamined * MAX_KEY_WORDS)
		return APT_NONE;
	if (type == HIDDEN_INTEGER && names_period(&judge->fields[field]))
		return APT_PERIOD;
	return type == HIDDEN_INTEGER && nserial >= MIN_CODE_SHARE * nexamined ? APT_SERIAL : APT_PLAIN;
}

KeyAptitude
key_aptitude(KeyJudge *judge, int field)
{
	JudgedField *own = &judge->fields[field];

	if (own->is_judged)
		return own->aptitude;
	own->is_judged = true;
	if (type_suits_key(encoder_field(judge->table->encoder, field)->column))
		own->aptitude = aptitude_of_values(judge, field);
	if (own->aptitude != APT_NONE && own->naming.affixed)
		own->aptitude = own->naming.role == ROLE_KEY ? APT_IDENTIFIER : APT_LABEL;
	return own->aptitude;
}

/* Is each of its fields called an identifier or a code?  This reads no values. */
bool
key_is_named(const KeyJudge *judge, const List *key)
{
	ListCell *cell;

	foreach(cell, key)
		if (!judge->fields[lfirst_int(cell)].naming.affixed)
			return false;
	return true;
}

static bool
is_quantity(KeyJudge *judge, int field)
{
	return !judge->fields[field].naming.affixed &&
		   is_number_type(coded_reading_format(judge->reading, field)->type);
}

/*
 * Would it be a sign of an entity if a key determined a field?  Unless the key is named as one, a
 * truth value is rather a property of its values, and a quantity that follows from other
 * quantities is the result of a formula.  A single serial number is no quantity.
 */
bool
suggests_entity(KeyJudge *judge, const List *key, int field)
{
	bool are_quantities = true;
	ListCell *cell;

	foreach(cell, key)
	{
		KeyAptitude aptitude = key_aptitude(judge, lfirst_int(cell));

		if (aptitude == APT_NONE)
			return false;
		are_quantities &= is_quantity(judge, lfirst_int(cell)) &&
						  (aptitude != APT_SERIAL || list_length(key) > 1);
	}
	return key_is_named(judge, key) ||
		   (coded_reading_format(judge->reading, field)->type != HIDDEN_BOOLEAN &&
			!(are_quantities && is_quantity(judge, field)));
}

/* Neither code may be NULL_CODE. */
bool
values_read_alike(const KeyJudge *judge, int field, Code code, int other_field, Code other_code)
{
	CodedValue value = coded_value_of(judge->table->encoder, field, code);
	CodedValue other = coded_value_of(judge->table->encoder, other_field, other_code);

	return strcmp(coded_value_text(&value), coded_value_text(&other)) == 0;
}

/* As store_city is after store_id. */
bool
is_named_after(const KeyJudge *judge, int field, const List *key)
{
	return list_length(key) == 1 &&
		   words_include(&judge->fields[field].naming.variants[VARIANT_WHOLE],
						 &judge->fields[linitial_int(key)].naming.variants[VARIANT_WHOLE]);
}

/* What a key identifies, which is "driver" for driverId, or NULL if it is only "id" or "ref_no". */
char *
name_of_entity(const KeyJudge *judge, int field)
{
	const JudgedField *own = &judge->fields[field];
	char *name = readable_name(own->name, "");
	const char *marker = own->naming.affixed && own->naming.marker != 0
							 ? word_text(judge->vocabulary, own->naming.marker)
							 : "";
	Size length = strlen(marker);

	if (own->naming.marker != 0 && own->naming.variants[VARIANT_WHOLE].count == 0)
		return NULL;
	if (length > 0 && pg_is_ascii(marker) && strlen(name) >= length)
	{
		if (strcmp(name + strlen(name) - length, marker) == 0)
			name[strlen(name) - length] = '\0';
		else if (strncmp(name, marker, length) == 0 && name[length] == '_')
			name += length;
		name = readable_name(name, "");
	}
	return name[0] != '\0' ? name : NULL;
}
