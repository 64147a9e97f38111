/*
 * pinned_settings.c
 *	  Fixes the settings that change what an expression means or how it prints.
 */
#include "compat.h"

#include "utils/guc.h"

#include "support/pinned_settings.h"

/* Sets an option, or with NULL resets it, until the present nesting level of settings ends. */
void
set_nested_option(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

/* Makes constants print in forms that read back the same anywhere. */
int
pin_output_settings(void)
{
	int level = NewGUCNestLevel();

	set_nested_option("datestyle", "ISO");
	set_nested_option("intervalstyle", "postgres");
	set_nested_option("extra_float_digits", "3");
	return level;
}

/* Sets what expressions are written, read and run under. */
int
pin_expression_settings(void)
{
	int level = pin_output_settings();

	set_nested_option("search_path", "pg_catalog, pg_temp");
	set_nested_option("standard_conforming_strings", "on");
	set_nested_option("quote_all_identifiers", "off");
	set_nested_option("transform_null_equals", "off");
	set_nested_option("array_nulls", "on");
	set_nested_option("timezone", "UTC");
	set_nested_option("bytea_output", "hex");
	return level;
}

/*
 * The same for writing and reading a stored filter.  Amounts of money go by the database's locale,
 * as they do in a dump, and not by one that the session has set.
 */
int
pin_filter_settings(void)
{
	int level = pin_expression_settings();

	set_nested_option("lc_monetary", NULL);
	set_nested_option("xmloption", "content");
	return level;
}
