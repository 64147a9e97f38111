/*
 * export.c
 *	  Describes tables and their rules in the formats of other tools.
 *
 * gather.c reads the catalogs, the watches and the rows into a Model, and one writer prints that.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/guc.h"

#include "export/export.h"
#include "export/gather.h"
#include "export/writers.h"
#include "support/pinned_settings.h"

const char *const export_format_names[] = {"dbt", "odcs", "mermaid", "markdown", NULL};

static const struct
{
	void (*write)(StringInfo out, const Model *model);
	int parts; /* of the model */
} formats[] = {
	[EXPORT_DBT] = {write_dbt, MODEL_SUGGESTIONS},
	[EXPORT_ODCS] = {write_odcs, MODEL_PROFILES | MODEL_SUGGESTIONS},
	[EXPORT_MERMAID] = {write_mermaid, MODEL_PROFILES},
	[EXPORT_MARKDOWN] = {write_markdown, MODEL_PROFILES | MODEL_SUGGESTIONS},
};

/* "relids" is NIL for the tables on the search path. */
text *
export_tables(ExportFormat format, List *relids)
{
	Budget *budget = budget_for_call();
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	const Model *model;
	StringInfoData out;
	int level;
	text *result;

	budget->ways_out = "rels";
	model = gather_model(relids, formats[format].parts, budget);
	if (model->tables == NIL)
		ereport(NOTICE, errmsg("found no table to export"),
				errhint("Name the tables in \"rels\", or put their schemas on the search path."));

	level = pin_expression_settings();
	initStringInfo(&out);
	formats[format].write(&out, model);
	AtEOXact_GUC(true, level);

	/* psql ends the last line itself. */
	Assert(out.data[out.len - 1] == '\n');
	MemoryContextSwitchTo(caller);
	result = cstring_to_text_with_len(out.data, out.len - 1);
	budget_release(budget);
	return result;
}
