/*
 * maps.c
 *	  Finds the objects whose keys are data, and folds those keys into one step.
 *
 * A key is "loose" if it reads as a value, or if most of the objects at its path lack it.  The
 * object is a map if its loose keys are values, or if they are many, rare and hold the same kind
 * of thing.  The optional parts of a record are rare too, but there are only so many of them.
 * Keys that are not loose keep their own paths beside .*, so that a record with a fixed part
 * does not lose it.
 */
#include "compat.h"

#include "miscadmin.h"

#include "schema/maps.h"

/* How many loose keys make a map, if they are... */
#define ENOUGH_VALUES 3		 /* numbers, times, hashes or addresses */
#define ENOUGH_SUSPECT 20	 /* numbered, or hardly ever seen twice */
#define ENOUGH_RARE 100		 /* only rare */
#define ENOUGH_IN_RECORD 200 /* not values, and mixed with fixed keys */

#define NEARLY_ALL 0.9
#define RARE 0.1
#define MIN_HASH_LENGTH 16
#define DIGITS "0123456789"

/* The members of one object.  All but the first count are of the loose ones. */
typedef struct KeyCounts
{
	int fixed;
	int loose;
	int values;
	int numbered;
	int kinds[NUM_VALUE_KINDS];
	int64 occurrences;
} KeyCounts;

static bool
key_is_numbered(Image key)
{
	return strpbrk(key.bytes, DIGITS) != NULL;
}

static bool
is_typed_sort(SpellingSort sort)
{
	return sort == SORT_NUMBER || sort == SORT_TIME || sort == SORT_UUID;
}

static bool
key_is_value(Image key)
{
	const char *at_sign = strchr(key.bytes, '@');

	if (at_sign != NULL && at_sign > key.bytes && strchr(at_sign, '.') != NULL)
		return true;
	if (strstr(key.bytes, "://") != NULL)
		return true;
	return key_is_numbered(key) && (strspn(key.bytes, DIGITS "-.:/") == key.length ||
									(key.length >= MIN_HASH_LENGTH &&
									 strspn(key.bytes, DIGITS "abcdefABCDEF-") == key.length) ||
									is_typed_sort(spelling_of_text(key).sort));
}

static int64
count_objects(FieldTable *table, PathNode *path)
{
	return field_table_enter(table, path)->kinds[VALUE_OBJECT];
}

/* In a crowded tree, a key no longer gets the benefit of the doubt. */
static bool
is_loose(FieldTable *table, PathNode *member, bool crowded)
{
	int64 occurrences = field_count_occurrences(field_table_enter(table, member));

	return !member->pinned &&
		   (occurrences * 2 < count_objects(table, member->parent) || key_is_value(member->key) ||
			(crowded && (occurrences == 1 || key_is_numbered(member->key))));
}

static KeyCounts
count_keys(FieldTable *table, const PathNode *object, bool crowded)
{
	KeyCounts counts = {0};

	for (int i = 0; i < object->nmembers; i++)
	{
		PathNode *member = object->members[i];
		const Field *field = (const Field *) field_table_enter(table, member);
		ValueKind kind = field_usual_kind(field);

		if (!is_loose(table, member, crowded))
		{
			counts.fixed += !member->pinned;
			continue;
		}
		counts.loose++;
		counts.values += key_is_value(member->key);
		counts.numbered += key_is_numbered(member->key);
		counts.kinds[kind == VALUE_INTEGER ? VALUE_DECIMAL : kind]++;
		counts.occurrences += field_count_occurrences(&field->base);
	}
	return counts;
}

static bool
is_map(FieldTable *table, PathNode *object, bool crowded)
{
	KeyCounts keys = count_keys(table, object, crowded);
	double nearly_all = NEARLY_ALL * keys.loose;
	bool rare =
		(double) keys.occurrences <= RARE * keys.loose * (double) count_objects(table, object);
	bool alike = false;

	if (keys.values >= ENOUGH_VALUES && keys.values >= nearly_all)
		return true;
	if (keys.loose < (keys.fixed > 0 ? ENOUGH_IN_RECORD : ENOUGH_SUSPECT))
		return false;
	for (ValueKind kind = 0; kind < VALUE_NULL; kind++)
		alike |= keys.kinds[kind] + keys.kinds[VALUE_NULL] >= nearly_all;
	return alike && (keys.numbered >= nearly_all ||
					 (rare && (keys.loose >= ENOUGH_RARE || keys.occurrences <= 2 * keys.loose)));
}

static void fold_keys(FieldTable *table, PathNode *object, bool crowded);

/*
 * Adds one subtree's paths to another's, with the counts that decide what is a map, and drops the
 * fields of the first.
 */
static void
absorb(FieldTable *table, PathNode *into, PathNode *from)
{
	TableField *sum = field_table_enter(table, into);
	TableField *field = field_table_enter(table, from);

	CHECK_FOR_INTERRUPTS();
	for (int kind = 0; kind < NUM_VALUE_KINDS; kind++)
		sum->kinds[kind] += field->kinds[kind];

	if (from->any_key != NULL)
	{
		if (into->any_key == NULL)
			fold_keys(table, into, true);
		absorb(table, into->any_key, from->any_key);
	}
	if (from->elements != NULL)
		absorb(table, path_elements(table->tree, into), from->elements);
	path_sort_members(from);
	for (int i = 0; i < from->nmembers; i++)
	{
		Image key = from->members[i]->key;
		bool folds = into->any_key != NULL && path_find_member(table->tree, into, key) == NULL;

		absorb(table, folds ? into->any_key : path_member(table->tree, into, key),
			   from->members[i]);
	}
	field_table_drop(table, field);
}

static bool
has_field(void *table, PathNode *path)
{
	return field_table_find(table, path) != NULL;
}

/* The keys go in a fixed order, since absorbing one can decide how the next is absorbed. */
static void
fold_keys(FieldTable *table, PathNode *object, bool crowded)
{
	PathNode *any_key = path_any_key(table->tree, object);

	field_table_enter(table, any_key);
	path_sort_members(object);
	for (int i = 0; i < object->nmembers; i++)
		if (is_loose(table, object->members[i], crowded))
			absorb(table, any_key, object->members[i]);
	path_filter_members(table->tree, object, has_field, table);
}

/*
 * Folds the maps at and below a path, in a table of Fields that has its tree to itself.  Returns
 * true if it found a new one, after which the table's counts are good for nothing but finding
 * more.  A tree is crowded if it has no room for another path.
 */
bool
fold_maps(FieldTable *table, PathNode *path, bool crowded)
{
	bool full = path->nmembers >= MAX_MEMBERS;
	bool folded = path->any_key == NULL && path->verdict == PATH_KEPT &&
				  (full || is_map(table, path, crowded));

	CHECK_FOR_INTERRUPTS();
	if (folded)
		fold_keys(table, path, crowded || full);
	for (int i = 0; i < path->nmembers; i++)
		folded |= fold_maps(table, path->members[i], crowded);
	if (path->elements != NULL)
		folded |= fold_maps(table, path->elements, crowded);
	if (path->any_key != NULL)
		folded |= fold_maps(table, path->any_key, crowded);
	return folded;
}

static void
leave_out_below(PathTree *tree, PathNode *path, const PathNode *folded)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < folded->nmembers; i++)
		leave_out_below(tree, path_member(tree, path, folded->members[i]->key), folded->members[i]);
	if (path->elements != NULL)
		leave_out_below(tree, path->elements, folded->elements);
	if (folded->any_key == NULL)
		return;
	path->pinned = true;
	path_any_key(tree, path)->verdict = PATH_DROPPED;
	ereport(NOTICE,
			errmsg("path %s is left out, because its keys are data", path_format(path->any_key)),
			errhint("cod3_schema() describes its values."));
}

/*
 * Has a new tree pass over the loose keys of the maps in another, which has the same columns.  This
 * is for work that judges, and that takes one value of each field from a row.
 */
void
leave_out_maps(PathTree *tree, const PathTree *folded)
{
	for (int i = 0; i < tree->ncolumns; i++)
		leave_out_below(tree, tree->roots[i], folded->roots[i]);
}
