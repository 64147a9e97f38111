/*
 * slides.c
 *	  Writes, prunes and reads the table cod3.slide.
 *
 * The slide under way has a row that is rewritten.  When the window moves, that row is filed under
 * its pane.  A window can move back, when its latest rows are deleted, so the order of the panes
 * need not be the order of filing; it is the latter that pruning follows.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "settings.h"
#include "store/attnums.h"
#include "store/format.h"
#include "store/redaction.h"
#include "store/slide_format.h"
#include "store/slides.h"

/* What a row takes beyond its sections, in the table and its indexes. */
#define ROW_OVERHEAD 400

/*
 * Files the current row if it is of another pane, unless both it and the last one filed are empty:
 * an idle table must not crowd out its own past.  Returns the position of the row to come.
 */
static int64
close_slide(const Definition *definition, TimestampTz next_start)
{
	Parameter monitor = uuid_parameter(&definition->id);
	List *rows = catalog_query("SELECT format, pane_start, position, size, rows FROM cod3.slide"
							   " WHERE monitor = $1 ORDER BY position DESC LIMIT 2",
							   monitor);
	bool both_empty = list_length(rows) == 2;
	TimestampTz start = DT_NOBEGIN;
	int64 position = 0;
	int64 size = 0;

	/* The current row is the last to be looked at. */
	for (int i = list_length(rows) - 1; i >= 0; i--)
	{
		CatalogRow *row = list_nth(rows, i);

		row_require_format(row);
		start = DatumGetTimestampTz(row_datum(row));
		position = DatumGetInt64(row_datum(row));
		size = DatumGetInt64(row_datum(row));
		both_empty &= DatumGetInt64(row_datum(row)) == 0;
	}
	if (start == next_start || start == DT_NOBEGIN || both_empty)
		return position;

	catalog_query("DELETE FROM cod3.slide WHERE monitor = $1 AND slot = $2", monitor,
				  time_parameter(start));
	catalog_query("UPDATE cod3.slide SET slot = pane_start, panes = '', recorded_at = $2"
				  " WHERE monitor = $1 AND slot = 'infinity'",
				  monitor, time_parameter(GetCurrentTimestamp()));
	return position + size;
}

/* Makes a record the current one.  Returns about how many bytes it wrote. */
int64
slides_store(const Definition *definition, const Bitmapset *attnums, const SlideRecord *record)
{
	int64 position = close_slide(definition, record->pane_start);
	Parameter sections[NUM_SECTIONS];
	int64 written = ROW_OVERHEAD;
	int64 size;

	for (int i = 0; i < NUM_SECTIONS; i++)
	{
		sections[i] = (Parameter){PointerGetDatum(section_write(i, record->sections[i])), TEXTOID};
		written += VARSIZE_ANY_EXHDR(DatumGetPointer(sections[i].value));
	}

	/* A slide loses its panes when it is filed, so they do not count against the limit. */
	size = written - VARSIZE_ANY_EXHDR(DatumGetPointer(sections[SECTION_PANES].value));
	catalog_query(
		"INSERT INTO cod3.slide VALUES ($1, 'infinity', $2, $3, $4, $5, $5, $6, $7, $8, $9, $10, $11,"
		" $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, DEFAULT, $22)"
		" ON CONFLICT (monitor, slot) DO UPDATE"
		" SET pane_start = $2, pane_end = $3, rows = $4, recorded_at = $5, size = $7, revision = $8,"
		" attnums = $9, lacking_capacity = $10, omitted_dimensions = $11, last_cluster = $12,"
		" current_query = $13, previous_query = $14, panes = $15, profile = $16, support = $17,"
		" afds = $18, queries = $19, summary = $20, slides = $21, columns = $22",
		uuid_parameter(&definition->id), time_parameter(record->pane_start),
		time_parameter(record->pane_end), bigint_parameter(record->rows),
		time_parameter(GetCurrentTimestamp()), bigint_parameter(position), bigint_parameter(size),
		int_parameter(definition->revision), attnums_parameter(attnums),
		bigint_parameter(record->lacking_capacity), int_parameter(record->omitted_dimensions),
		int_parameter(record->last_cluster), names_parameter(record->choice.current),
		names_parameter(record->choice.previous), sections[SECTION_PANES],
		sections[SECTION_PROFILE], sections[SECTION_SUPPORT], sections[SECTION_AFDS],
		sections[SECTION_QUERIES], sections[SECTION_SUMMARY], sections[SECTION_SLIDES],
		names_parameter(column_names(definition->relid, attnums)));
	for (int i = 0; i < NUM_SECTIONS; i++)
		pfree(DatumGetPointer(sections[i].value));
	return written;
}

/* Drops the slides that ended too long ago, or too far from the end.  It reads only those. */
void
slides_prune(const Definition *definition)
{
	catalog_query(
		"DELETE FROM cod3.slide WHERE monitor = $1 AND position < ("
		" SELECT position FROM cod3.slide WHERE monitor = $1"
		" AND (slot = 'infinity' OR recorded_at >= $2) AND position >="
		"  (SELECT position - $3 FROM cod3.slide WHERE monitor = $1 AND slot = 'infinity')"
		" ORDER BY position LIMIT 1)",
		uuid_parameter(&definition->id),
		time_parameter(GetCurrentTimestamp() - (int64) cod3_history_retention * USECS_PER_SEC),
		bigint_parameter((int64) cod3_history_max_size * 1024));
}

void
slides_delete_all(const Definition *definition)
{
	catalog_query("DELETE FROM cod3.slide WHERE monitor = $1", uuid_parameter(&definition->id));
}

/*
 * The slot of the slide whose open pane holds a time, or else of the last one before; -infinity if
 * there is none.  A time past all panes, as on a stream of old rows, can only be the clock's.
 */
TimestampTz
slides_find(const Definition *definition, TimestampTz time)
{
	Parameter monitor = uuid_parameter(&definition->id);
	List *rows = catalog_query(
		"SELECT slot, slot = 'infinity' AND pane_end <= $2 FROM ("
		" (SELECT slot, pane_start, pane_end FROM cod3.slide WHERE monitor = $1 AND slot <= $2"
		"  ORDER BY slot DESC LIMIT 1)"
		" UNION ALL SELECT slot, pane_start, pane_end FROM cod3.slide"
		"  WHERE monitor = $1 AND slot = 'infinity' AND pane_start <= $2 AND isfinite(pane_start)) s"
		" ORDER BY pane_end > $2 DESC, pane_start DESC, slot DESC LIMIT 1",
		monitor, time_parameter(time));
	TimestampTz slot;

	if (rows == NIL)
		return DT_NOBEGIN;
	slot = DatumGetTimestampTz(row_datum(linitial(rows)));
	if (!DatumGetBool(row_datum(linitial(rows))))
		return slot;
	rows = catalog_query("SELECT slot FROM cod3.slide WHERE monitor = $1 AND opened_at <= $2"
						 " ORDER BY position DESC LIMIT 1",
						 monitor, time_parameter(time));
	return rows != NIL ? DatumGetTimestampTz(row_datum(linitial(rows))) : slot;
}

/*
 * Returns one section of a slide, or NULL if there is no such slot.  A budget, if given, limits it.
 */
StoredSlide *
slides_read(Budget *budget, const Definition *definition, TimestampTz slot, Section section)
{
	List *rows = catalog_query(
		"SELECT format, pane_start, revision, attnums, columns, lacking_capacity, omitted_dimensions,"
		" last_cluster, current_query, previous_query, CASE $3 WHEN 0 THEN panes WHEN 1 THEN profile"
		"  WHEN 2 THEN support WHEN 3 THEN afds WHEN 4 THEN queries ELSE summary END"
		" FROM cod3.slide WHERE monitor = $1 AND slot = $2",
		uuid_parameter(&definition->id), time_parameter(slot), int_parameter(section));
	StoredSlide *slide;
	CatalogRow *row;
	char *stored;

	if (rows == NIL)
		return NULL;
	row = linitial(rows);
	row_require_format(row);
	if (budget != NULL)
		row_require_room(row, budget);
	slide = palloc0(sizeof(StoredSlide));
	slide->record.pane_start = DatumGetTimestampTz(row_datum(row));
	slide->revision = DatumGetInt32(row_datum(row));
	slide->attnums = row_attnums(row);
	slide->columns = row_names(row);
	slide->record.lacking_capacity = DatumGetInt64(row_datum(row));
	slide->record.omitted_dimensions = DatumGetInt32(row_datum(row));
	slide->record.last_cluster = DatumGetInt32(row_datum(row));
	slide->record.choice.current = row_names(row);
	slide->record.choice.previous = row_names(row);
	stored = row_text(row);
	slide->record.sections[section] = section_read(section, stored, budget, NIL);
	pfree(stored);
	return slide;
}

typedef struct SlideListing
{
	Budget *budget;
	StoredSlide *all;
} SlideListing;

static void
list_slide(void *arg, CatalogRow *row)
{
	const SlideListing *listing = arg;
	List **lines = &listing->all->record.sections[SECTION_SLIDES];
	Bitmapset *attnums;
	MemoryContext caller;
	char *stored;

	row_require_format(row);
	stored = row_text(row);
	attnums = row_attnums(row);
	caller = MemoryContextSwitchTo(listing->budget->context);
	*lines = section_read(SECTION_SLIDES, stored, listing->budget, *lines);
	listing->all->attnums = bms_add_members(listing->all->attnums, attnums);
	MemoryContextSwitchTo(caller);
}

/*
 * All slides as one, of which only SECTION_SLIDES and the columns' numbers are set.  The current
 * memory context is the budget's.
 */
StoredSlide *
slides_list(Budget *budget, const Definition *definition)
{
	StoredSlide *all = palloc0(sizeof(StoredSlide));
	SlideListing listing = {budget, all};

	catalog_stream(budget, list_slide, &listing,
				   "SELECT DISTINCT ON (pane_start) format, slides, attnums FROM cod3.slide"
				   " WHERE monitor = $1 ORDER BY pane_start, slot DESC",
				   uuid_parameter(&definition->id));
	return all;
}

/* Returns the start of the earliest recorded pane, or infinity if there is none. */
TimestampTz
slides_begin_at(const Definition *definition)
{
	List *rows = catalog_query("SELECT coalesce(min(pane_start), 'infinity') FROM cod3.slide"
							   " WHERE monitor = $1 AND pane_start > '-infinity'",
							   uuid_parameter(&definition->id));

	return DatumGetTimestampTz(row_datum(linitial(rows)));
}
