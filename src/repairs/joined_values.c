/*
 * joined_values.c
 *	  Finds a cell that holds its own value and that of an empty cell beside it.
 *
 * With the state empty, the city "Portland OR" ends in a value that states have.  So does "Port
 * Washington".  What tells them apart is whether such an ending goes with the emptiness: it must be
 * far commoner in the rows that lack a state than in the others, and no row that has a state may
 * have this city.
 *
 * Like cell_repairs.c, this judges every row by what the table showed when it was created.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "port/pg_bitutils.h"

#include "fields/characters.h"
#include "repairs/cell_repairs.h"
#include "repairs/joined_values.h"
#include "repairs/repair_weights.h"

/* How far apart two fields may be.  The keys of an object are sorted, so theirs says little. */
#define MAX_COLUMNS_APART 2
#define MAX_KEYS_APART 8

/* A field that is empty in more than this share of the rows is not missed there. */
#define MAX_EMPTY_SHARE 0.5

#define MAX_MOVED_WORDS 3
#define MAX_JOINED_BYTES 200
#define SEPARATORS ",;|/-"

/* So many rows are tried of those that lack the one value, and as many of the others. */
#define SAMPLED_ROWS 500

/*
 * At best, another row has the two values apart.  Otherwise the mistake must be common: so many
 * rows show it, with different values, since "Giant Ape" and "Giant Bat" do not show that they
 * speak Giant.  Failing that, what remains of the cell must be a value of its field, and most of
 * the rows that lack a value must be explained in this way.
 */
#define CONFIDENCE_IF_SEEN_APART 0.97
#define CONFIDENCE_IF_COMMON 0.9
#define CONFIDENCE_IF_KEPT_IS_KNOWN 0.7
#define MIN_VALUES_OF_MISTAKE 3
#define MOST 0.5

/* A set of values has a bit for each, which others share. */
#define VALUE_BIT(code) (UINT64CONST(1) << (code) % 64)

typedef struct FieldValues
{
	PagedArray *rows; /* by code, up to "nvalues"; NULL unless it is text */
	Code nvalues;
	RowId nempty;
	bool has_words; /* has any value several? */
} FieldValues;

typedef struct FieldPair
{
	int full;
	int empty;
	bool at_end;	   /* is the moved value last, or else first? */
	double confidence; /* that such a value is not there by chance */
	bool is_common;
	bool explains_most;
	PagedArray
		*companions; /* by code of the full field: the set of values that rows have beside it */
} FieldPair;

struct JoinedValues
{
	Budget *budget;
	Pager *pager;
	const Encoder *encoder;
	int nfields;
	FieldValues *fields;
	FieldPair *pairs;
	int npairs;
	Size capacity;
};

/* A way to cut a text in two. */
typedef struct Cut
{
	Image kept;
	Code moved;
	Code known; /* what is kept, if its field has that */
} Cut;

static bool
is_separator(char c)
{
	return c == ' ' || is_one_of(c, SEPARATORS);
}

/* Returns NULL_CODE unless a row of the table had the text in that field. */
static Code
find_held(const JoinedValues *joined, int field, Image text)
{
	const FieldValues *values = &joined->fields[field];
	Code code = coder_find_string(encoder_coder(joined->encoder, field), text);

	return code <= values->nvalues && paged_word(values->rows, code) > 0 ? code : NULL_CODE;
}

/*
 * Words are parted by a space, a comma or a semicolon, which other marks may stand beside.  Of
 * several cuts the longest is taken, as in "Charleston West Virginia", unless another keeps a value
 * that is known.
 */
static bool
cut_text(const JoinedValues *joined, const FieldPair *pair, Image text, Cut *best)
{
	int nwords = 0;

	*best = (Cut){0};
	for (Size i = 1; i < text.length && text.length <= MAX_JOINED_BYTES; i++)
	{
		Size at = pair->at_end ? text.length - 1 - i : i;
		Image before;
		Image after;
		Cut cut;

		if (!is_one_of(text.bytes[at], " ,;") ||
			is_one_of(text.bytes[pair->at_end ? at + 1 : at - 1], " ,;"))
			continue;
		if (++nwords > MAX_MOVED_WORDS)
			break;
		before = (Image){text.bytes, at};
		after = (Image){text.bytes + at, text.length - at};
		while (before.length > 0 && is_separator(before.bytes[before.length - 1]))
			before.length--;
		after = cursor_image(cursor_trimmed(after, is_separator));
		after.length = text.bytes + text.length - after.bytes;

		cut = (Cut){pair->at_end ? before : after,
					find_held(joined, pair->empty, pair->at_end ? after : before)};
		if (cut.moved == NULL_CODE || cut.kept.length == 0)
			continue;
		cut.known = find_held(joined, pair->full, cut.kept);
		if (cut.known != NULL_CODE || best->known == NULL_CODE)
			*best = cut;
	}
	return best->moved != NULL_CODE;
}

/* A new value that could be cut again, as "London, 1899" of "London, 1899 [1898]", is no better. */
static bool
find_cut(const JoinedValues *joined, const FieldPair *pair, Code code, Cut *cut)
{
	const Coder *coder = encoder_coder(joined->encoder, pair->full);

	return coder_is_string(coder, code) && cut_text(joined, pair, coder_string(coder, code), cut) &&
		   (cut->known != NULL_CODE || !cut_text(joined, pair, cut->kept, &(Cut){0}));
}

typedef struct CutCounts
{
	int nrows;
	int ncut;
	int nknown;
	uint64 moved; /* the set of those values */
} CutCounts;

/* Tries some of the rows in which the one field is empty, or some of the others. */
static CutCounts
count_cuts(const JoinedValues *joined, CodedTable *table, const FieldPair *pair, bool where_empty)
{
	RowId nempty = joined->fields[pair->empty].nempty;
	RowId step = 1 + (where_empty ? nempty : table->columns.nrows - nempty) / SAMPLED_ROWS;
	uint32 highest_hash = PG_UINT32_MAX / step;
	CutCounts counts = {0};
	Cut cut;

	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		Code full;

		spend(&table->runtime, 1);
		if (murmurhash32(row) > highest_hash ||
			(coded_table_code(table, pair->empty, row) == NULL_CODE) != where_empty)
			continue;
		full = coded_table_code(table, pair->full, row);
		if (full == NULL_CODE)
			continue;
		spend(&table->runtime, 200);
		counts.nrows++;
		if (!find_cut(joined, pair, full, &cut))
			continue;
		counts.ncut++;
		counts.nknown += cut.known != NULL_CODE;
		counts.moved |= VALUE_BIT(cut.moved);
	}
	return counts;
}

static PagedArray *
find_companions(const JoinedValues *joined, CodedTable *table, const FieldPair *pair)
{
	PagedArray *companions = paged_array_create(joined->pager, sizeof(uint64),
												joined->fields[pair->full].nvalues + (Size) 1);

	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		Code full = coded_table_code(table, pair->full, row);
		Code empty = coded_table_code(table, pair->empty, row);

		spend(&table->runtime, 2);
		if (empty != NULL_CODE)
			*(uint64 *) paged_edit(companions, full) |= VALUE_BIT(empty);
	}
	return companions;
}

/* An arrival may be the first row with the mistake, and is then counted as one that has it. */
static void
consider_pair(JoinedValues *joined, CodedTable *table, FieldPair pair, bool for_arrivals)
{
	CutCounts lacking = {0};
	CutCounts others = {(int) Min(table->columns.nrows, SAMPLED_ROWS)};
	double share;

	if (joined->fields[pair.full].has_words && joined->fields[pair.empty].nempty > 0)
		lacking = count_cuts(joined, table, &pair, true);
	if (lacking.ncut == 0 && !for_arrivals)
		return;
	if (joined->fields[pair.full].has_words)
		others = count_cuts(joined, table, &pair, false);
	share = Max(lacking.ncut, 1) / (double) Max(lacking.nrows, 1);
	pair.confidence = 1 - (others.ncut + 1.0) / (others.nrows + 1) / share;
	pair.explains_most = share > MOST;
	pair.is_common = pg_popcount64(lacking.moved) >= MIN_VALUES_OF_MISTAKE &&
					 (lacking.nknown >= MIN_VALUES_OF_MISTAKE || pair.explains_most);
	if (pair.confidence < DEFAULT_MIN_CONFIDENCE)
		return;
	pair.companions = find_companions(joined, table, &pair);
	joined->pairs = budget_reserve(joined->budget, joined->pairs, &joined->capacity,
								   joined->npairs + 1, sizeof(FieldPair));
	joined->pairs[joined->npairs++] = pair;
}

static bool
are_neighbours(const Encoder *encoder, int a, int b)
{
	const PathNode *parent = encoder_field(encoder, a)->path->parent;

	return a != b && parent == encoder_field(encoder, b)->path->parent &&
		   abs(a - b) <= (parent != NULL ? MAX_KEYS_APART : MAX_COLUMNS_APART);
}

static FieldValues
survey_field(Pager *pager, CodedTable *table, int field)
{
	const Coder *coder = encoder_coder(table->encoder, field);
	FieldValues values = {coded_table_count_rows(table, field, pager),
						  encoder_count_values(table->encoder, field)};

	values.nempty = paged_word(values.rows, NULL_CODE);
	for (Code code = 1; code <= values.nvalues && !values.has_words; code++)
	{
		Image text = coder_is_string(coder, code) ? coder_string(coder, code) : (Image){0};

		spend(&table->runtime, 10 + text.length);
		for (Size i = 0; i < text.length; i++)
			values.has_words |= is_one_of(text.bytes[i], " ,;");
	}
	return values;
}

/* The table's placeholders must be NULLs by now.  Only its encoder is needed afterwards. */
JoinedValues *
joined_values_create(Budget *budget, CodedTable *table, bool for_arrivals)
{
	int nfields = table->columns.nfields;
	JoinedValues *joined = budget_resize(budget, NULL, sizeof(JoinedValues));

	*joined = (JoinedValues){budget, pager_lasting(table->pager, budget), table->encoder, nfields,
							 budget_zeroed(budget, (nfields + 1) * sizeof(FieldValues))};
	for (int field = 0; field < nfields; field++)
		if (field_takes_any_text(table->encoder, field))
			joined->fields[field] = survey_field(joined->pager, table, field);

	for (int empty = 0; empty < nfields; empty++)
	{
		if (joined->fields[empty].rows == NULL ||
			joined->fields[empty].nempty > MAX_EMPTY_SHARE * table->columns.nrows)
			continue;
		for (int full = 0; full < nfields; full++)
			if (joined->fields[full].rows != NULL && are_neighbours(table->encoder, full, empty))
			{
				consider_pair(joined, table, (FieldPair){full, empty, true}, for_arrivals);
				consider_pair(joined, table, (FieldPair){full, empty, false}, for_arrivals);
			}
	}
	return joined->npairs > 0 ? joined : NULL;
}

static uint64
companions_of(const FieldPair *pair, Code code)
{
	return *(const uint64 *) paged_get(pair->companions, code);
}

static double
confidence_in_cut(const FieldPair *pair, const Cut *cut)
{
	if (cut->known != NULL_CODE && (companions_of(pair, cut->known) & VALUE_BIT(cut->moved)))
		return CONFIDENCE_IF_SEEN_APART;
	if (pair->is_common)
		return CONFIDENCE_IF_COMMON;
	return cut->known != NULL_CODE && pair->explains_most ? CONFIDENCE_IF_KEPT_IS_KNOWN : 0;
}

static bool
has_empty_cell(const JoinedValues *joined, const Code *row)
{
	for (int field = 0; field < joined->nfields; field++)
		if (row[field] == NULL_CODE && joined->fields[field].rows != NULL)
			return true;
	return false;
}

/* Finds the row's surest split, if that is more likely right than wrong.  This leaks memory. */
bool
find_split(JoinedValues *joined, const Code *row, Split *split)
{
	Image kept = {0};

	*split = (Split){0};
	if (!has_empty_cell(joined, row))
		return false;
	for (const FieldPair *pair = joined->pairs; pair < joined->pairs + joined->npairs; pair++)
	{
		Code code = row[pair->full];
		double confidence;
		Cut cut;

		if (row[pair->empty] != NULL_CODE || code == NULL_CODE ||
			(code <= joined->fields[pair->full].nvalues && companions_of(pair, code) != 0) ||
			!find_cut(joined, pair, code, &cut))
			continue;
		confidence = pair->confidence * confidence_in_cut(pair, &cut);
		if (confidence <= split->confidence || confidence < DEFAULT_MIN_CONFIDENCE)
			continue;
		*split = (Split){pair->full, pair->empty, NULL_CODE, cut.moved, confidence};
		kept = cut.kept;
	}
	if (split->confidence > 0)
		split->kept = coder_code_string(encoder_coder(joined->encoder, split->full), kept);
	return split->confidence > 0;
}
