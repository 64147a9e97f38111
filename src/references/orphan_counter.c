/*
 * orphan_counter.c
 *	  Counts the orphans of a foreign key rule, as rows come and go in both of its tables.
 *
 * Each distinct value has its number of copies on either side.  The totals are sums over the
 * values, so a change takes out what its value added and puts in what that adds afterwards.  They
 * therefore do not depend on the order of the changes, and a delete may come before its insert.
 *
 * Any value may lose its parent, and reading the child for evidence would then delay the alert.  So
 * each value keeps one of its rows.  If that goes, the next one to come takes its place.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "references/orphan_counter.h"

/* Unused values are swept away when they exceed half of the others by this many. */
#define MIN_GARBAGE 256

/* A coder's values are never swept.  It may have this many more than twice those in use. */
#define MAX_CODER_GARBAGE 65536

/* Blocks that doubled in size would leave up to half of the examples' memory unused. */
#define MAX_EXAMPLE_BLOCK ((Size) 128 * 1024)

typedef struct ExampleRow
{
	uint32 length : 31;
	uint32 is_present : 1; /* or else it went before it came */
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} ExampleRow;

typedef struct Change
{
	OrphanCounter *counter;
	KeySide side;
	Row *row;
	int64 copies;
	Image image; /* of the row, once that is needed */
} Change;

static void
start_values(OrphanCounter *counter, Budget *budget)
{
	counter->values_budget = budget;
	key_ends_add_coders(counter->ends, budget);
	counter->values = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	counter->counts = NULL;
	counter->capacity = counter->unused = 0;
}

static MemoryContext
create_example_context(const Budget *budget)
{
	return AllocSetContextCreate(budget->context, "cod3 examples", ALLOCSET_SMALL_MINSIZE,
								 ALLOCSET_SMALL_INITSIZE, MAX_EXAMPLE_BLOCK);
}

/* The ends must be resolved, in memory that outlasts the budget.  Each then needs a scope. */
OrphanCounter *
orphan_counter_create(Budget *budget, const KeyEnd *ends, bool may_spill)
{
	OrphanCounter *counter = budget_zeroed(budget, sizeof(OrphanCounter));

	counter->budget = budget;
	memcpy(counter->ends, ends, sizeof(counter->ends));
	start_values(counter, may_spill ? budget_within(budget) : budget);
	counter->example_context = create_example_context(budget);
	counter->present = budget_zeroed(budget, ends->size * sizeof(int64));
	return counter;
}

/* Forgets the values, which have spilled.  Its number of orphans is then only a bound. */
void
orphan_counter_clear(OrphanCounter *counter)
{
	Assert(counter->values_budget != counter->budget && counter->layout == NULL);
	budget_release(counter->values_budget);
	start_values(counter, budget_within(counter->budget));
	counter->lost_values = 0;
}

static inline bool
is_unused(const ValueCopies *value)
{
	return value->copies[SIDE_CHILD] == 0 && value->copies[SIDE_PARENT] == 0;
}

static inline void
add_to_totals(OrphanCounter *counter, const ValueCopies *value, int sign)
{
	counter->unused += sign * is_unused(value);
	if (value_is_lost(value))
	{
		counter->orphans += sign * value->copies[SIDE_CHILD];
		counter->lost_values += sign;
	}
}

static void
add_copies(OrphanCounter *counter, ValueCopies *value, KeySide side, int64 copies)
{
	add_to_totals(counter, value, -1);
	value->copies[side] += copies;
	add_to_totals(counter, value, 1);
}

static ValueCopies *
enter_value(OrphanCounter *counter, Image bytes)
{
	Code known = dictionary_size(counter->values);
	Code code = dictionary_code_bytes(counter->values, bytes);

	if (code > known)
	{
		counter->counts = budget_reserve(counter->values_budget, counter->counts,
										 &counter->capacity, (Size) code + 1, sizeof(ValueCopies));
		counter->counts[code] = (ValueCopies){0};
		counter->unused++;
	}
	return &counter->counts[code];
}

static void
drop_example(ValueCopies *value)
{
	if (value->example != NULL)
		pfree(value->example);
	value->example = NULL;
}

/* To check the budget costs more than to copy a row, so that is done only for a new block. */
static ExampleRow *
make_example(const OrphanCounter *counter, Image image, bool is_present)
{
	MemoryContext context = counter->example_context;
	Size held = MemoryContextMemAllocated(context, false);
	ExampleRow *example = MemoryContextAlloc(context, offsetof(ExampleRow, bytes) + image.length);

	if (MemoryContextMemAllocated(context, false) > held)
		budget_check(counter->budget, 0);
	example->length = image.length;
	example->is_present = is_present;
	memcpy(example->bytes, image.bytes, image.length);
	return example;
}

static void
follow_example(Change *change, ValueCopies *value)
{
	ExampleRow *example = value->example;
	bool has_row = example != NULL && example->is_present;

	if (value->copies[SIDE_CHILD] == 0)
		drop_example(value);
	if (value->copies[SIDE_CHILD] == 0 || (has_row && change->copies > 0))
		return;
	if (change->image.bytes == NULL)
		change->image = evidence_row_image(change->counter->layout, change->row);
	if (example != NULL &&
		compare_images(change->image, (Image){example->bytes, example->length}) == 0)
		drop_example(value);
	else if (!has_row)
	{
		drop_example(value);
		value->example = make_example(change->counter, change->image, change->copies > 0);
	}
}

static void
count_value(void *arg, Image bytes)
{
	Change *change = arg;
	OrphanCounter *counter = change->counter;
	const KeyEnd *end = &counter->ends[change->side];
	ValueCopies *value;

	for (int i = 0; change->side == SIDE_CHILD && i < end->size; i++)
		counter->present[i] += end->has_value[i] ? change->copies : 0;
	if (bytes.bytes == NULL)
		return;
	counter->checked += change->side == SIDE_CHILD ? change->copies : 0;
	if (counter->counts_value != NULL &&
		!counter->counts_value(counter->counts_value_arg, change->side, bytes, change->copies))
		return;
	value = enter_value(counter, bytes);
	add_copies(counter, value, change->side, change->copies);
	if (change->side == SIDE_CHILD && counter->layout != NULL)
		follow_example(change, value);
}

static void
sweep(OrphanCounter *counter)
{
	Code count = dictionary_size(counter->values);
	Code *new_codes = budget_zeroed(counter->budget, ((Size) count + 1) * sizeof(Code));

	for (Code code = 1; code <= count; code++)
		new_codes[code] = !is_unused(&counter->counts[code]);
	dictionary_keep_marked(counter->values, new_codes);
	for (Code code = 1; code <= count; code++)
		if (new_codes[code] != NULL_CODE)
			counter->counts[new_codes[code]] = counter->counts[code];
	counter->unused = 0;
	counter->capacity = (Size) dictionary_size(counter->values) + 1;
	counter->counts =
		budget_resize(counter->budget, counter->counts, counter->capacity * sizeof(ValueCopies));
	pfree(new_codes);
}

/* This may leak memory. */
void
orphan_counter_add(OrphanCounter *counter, KeySide side, Row *row, int64 copies)
{
	counter->changes++;
	counter->is_changing = true;
	key_end_read_row(&counter->ends[side], row, count_value, &(Change){counter, side, row, copies});
	if (counter->unused > (dictionary_size(counter->values) - counter->unused) / 2 + MIN_GARBAGE)
		sweep(counter);
	counter->is_changing = false;
}

void
orphan_counter_forget_parent(OrphanCounter *counter)
{
	counter->changes++;
	for (Code code = 1; code <= dictionary_size(counter->values); code++)
		add_copies(counter, &counter->counts[code], SIDE_PARENT,
				   -counter->counts[code].copies[SIDE_PARENT]);
}

void
orphan_counter_set_parents(OrphanCounter *counter, Image value, int64 parents)
{
	ValueCopies *copies = enter_value(counter, value);

	counter->changes++;
	add_copies(counter, copies, SIDE_PARENT, parents - copies->copies[SIDE_PARENT]);
}

/* Forgets the other values, none of which may be lost.  Moving the examples frees whole blocks. */
void
orphan_counter_keep(OrphanCounter *counter, bool (*stays)(const ValueCopies *value, void *arg),
					void *arg)
{
	MemoryContext former = counter->example_context;

	counter->example_context = create_example_context(counter->budget);
	for (Code code = 1; code <= dictionary_size(counter->values); code++)
	{
		ValueCopies *value = &counter->counts[code];
		const ExampleRow *example = value->example;

		CHECK_FOR_INTERRUPTS();
		if (!stays(value, arg))
			*value = (ValueCopies){0};
		else if (example != NULL)
			value->example = make_example(counter, (Image){example->bytes, example->length},
										  example->is_present);
	}
	MemoryContextDelete(former);
	sweep(counter);
}

/* Would counting anew free most of its memory? */
bool
orphan_counter_is_sparse(const OrphanCounter *counter)
{
	Size in_use = dictionary_size(counter->values) - counter->unused;

	for (int i = 0; i < counter->ends->size; i++)
	{
		const Coder *coder = counter->ends->parts[i].compared.coder;

		if (coder != NULL &&
			dictionary_size(coder_dictionary(coder)) > 2 * in_use + MAX_CODER_GARBAGE)
			return true;
	}
	return false;
}

/* A row that has a value, as a JSON object; or NULL if none is known. */
char *
orphan_counter_example(const OrphanCounter *counter, Code code)
{
	const ExampleRow *example = counter->counts[code].example;

	if (example == NULL || !example->is_present)
		return NULL;
	return evidence_row_json(counter->layout, (Image){example->bytes, example->length});
}
