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

#include "monitor/catalog.h"
#include "monitor/slides.h"
#include "settings.h"

/* What a row takes beyond its sections, in the table and its indexes. */
#define ROW_OVERHEAD 400

/* Files the current row if it is of another pane.  Returns the position of the row to come. */
static int64
close_slide(const Definition *definition, TimestampTz next_start)
{
	Parameter monitor = uuid_parameter(&definition->id);
	List *rows = catalog_query("SELECT pane_start, position, size FROM cod3.slide"
							   " WHERE monitor = $1 AND slot = 'infinity'",
							   monitor);
	TimestampTz start;
	int64 position;

	if (rows == NIL)
		return 0;
	start = DatumGetTimestampTz(row_datum(linitial(rows)));
	position = DatumGetInt64(row_datum(linitial(rows)));
	if (start == next_start || start == DT_NOBEGIN)
		return position;
	position += DatumGetInt64(row_datum(linitial(rows)));

	catalog_query("DELETE FROM cod3.slide WHERE monitor = $1 AND slot = $2", monitor,
				  time_parameter(start));
	catalog_query("UPDATE cod3.slide SET slot = pane_start, panes = '', recorded_at = $2"
				  " WHERE monitor = $1 AND slot = 'infinity'",
				  monitor, time_parameter(GetCurrentTimestamp()));
	return position;
}

/* Makes a record the current one.  Returns about how many bytes it wrote. */
int64
slides_store(const Definition *definition, const List *columns, const SlideRecord *record)
{
	int64 position = close_slide(definition, record->pane_start);
	char *const *sections = record->sections;
	int64 size = ROW_OVERHEAD;

	for (int i = SECTION_PANES + 1; i < NUM_SECTIONS; i++)
		size += (int64) strlen(sections[i]);
	catalog_query(
		"INSERT INTO cod3.slide VALUES ($1, 'infinity', $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12,"
		" $13, $14, $15, $16, $17, $18) ON CONFLICT (monitor, slot) DO UPDATE"
		" SET pane_start = $2, recorded_at = $3, size = $5, revision = $6, columns = $7,"
		" lacking_capacity = $8, omitted_dimensions = $9, last_cluster = $10, current_query = $11,"
		" previous_query = $12, panes = $13, profile = $14, support = $15, afds = $16, queries = $17,"
		" summary = $18",
		uuid_parameter(&definition->id), time_parameter(record->pane_start),
		time_parameter(GetCurrentTimestamp()), bigint_parameter(position), bigint_parameter(size),
		int_parameter(definition->revision), names_parameter(columns),
		bigint_parameter(record->lacking_capacity), int_parameter(record->omitted_dimensions),
		int_parameter(record->last_cluster), names_parameter(record->choice.current),
		names_parameter(record->choice.previous), text_parameter(sections[SECTION_PANES]),
		text_parameter(sections[SECTION_PROFILE]), text_parameter(sections[SECTION_SUPPORT]),
		text_parameter(sections[SECTION_AFDS]), text_parameter(sections[SECTION_QUERIES]),
		text_parameter(sections[SECTION_SUMMARY]));
	return size + (int64) strlen(sections[SECTION_PANES]);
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
slides_forget(const Definition *definition)
{
	catalog_query("DELETE FROM cod3.slide WHERE monitor = $1", uuid_parameter(&definition->id));
}

/* The last slide that began at or before a time, or NULL. */
StoredSlide *
slides_read(const Definition *definition, TimestampTz time, Section section)
{
	List *rows = catalog_query(
		"SELECT pane_start, revision, columns, lacking_capacity, omitted_dimensions, last_cluster,"
		" current_query, previous_query, CASE $3 WHEN 0 THEN panes WHEN 1 THEN profile"
		"  WHEN 2 THEN support WHEN 3 THEN afds WHEN 4 THEN queries ELSE summary END"
		" FROM cod3.slide WHERE monitor = $1 AND slot = (SELECT slot FROM ("
		"  (SELECT slot, pane_start FROM cod3.slide WHERE monitor = $1 AND slot <= $2"
		"   ORDER BY slot DESC LIMIT 1)"
		"  UNION ALL SELECT slot, pane_start FROM cod3.slide WHERE monitor = $1 AND slot = 'infinity'"
		"   AND pane_start <= $2 AND pane_start > '-infinity') s"
		" ORDER BY pane_start DESC, slot DESC LIMIT 1)",
		uuid_parameter(&definition->id), time_parameter(time), int_parameter(section));
	StoredSlide *slide;
	CatalogRow *row;

	if (rows == NIL)
		return NULL;
	row = linitial(rows);
	slide = palloc0(sizeof(StoredSlide));
	slide->record.pane_start = DatumGetTimestampTz(row_datum(row));
	slide->revision = DatumGetInt32(row_datum(row));
	slide->columns = row_names(row);
	slide->record.lacking_capacity = DatumGetInt64(row_datum(row));
	slide->record.omitted_dimensions = DatumGetInt32(row_datum(row));
	slide->record.last_cluster = DatumGetInt32(row_datum(row));
	slide->record.choice.current = row_names(row);
	slide->record.choice.previous = row_names(row);
	slide->record.sections[section] = row_text(row);
	return slide;
}

/* The start of the earliest recorded pane, or infinity if there is none. */
TimestampTz
slides_begin_at(const Definition *definition)
{
	List *rows = catalog_query("SELECT coalesce(min(pane_start), 'infinity') FROM cod3.slide"
							   " WHERE monitor = $1 AND pane_start > '-infinity'",
							   uuid_parameter(&definition->id));

	return DatumGetTimestampTz(row_datum(linitial(rows)));
}
