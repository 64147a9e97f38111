/*
 * setting.h
 *	  Describes one setting of a monitor, and handles its value by that description alone.
 *
 * The descriptors themselves are the table monitor_settings in definition.c.  Wherever a function
 * here takes "base", that is the struct in which the setting's member lies.
 */
#ifndef COD3_SETTING_H
#define COD3_SETTING_H

#include "datatype/timestamp.h"

#include "store/catalog.h"
#include "store/stored_filter.h"

/* Each is given with the C type of its member, and the SQL type of its column and arguments. */
typedef enum SettingType
{
	SETTING_BOOL,	  /* bool; bool */
	SETTING_CHOICE,	  /* bool, which is true for the second of two words; text */
	SETTING_INT,	  /* int; int */
	SETTING_BIGINT,	  /* int64; bigint */
	SETTING_SHARE,	  /* double from 0 to 1; float8 */
	SETTING_INTERVAL, /* Interval; interval */
	SETTING_TEXT,	  /* char *, by default NULL; text */

	/* These name fields, and follow the renaming of a column.  By default they are NULL. */
	SETTING_FIELD,	  /* char *, in the standard form; text */
	SETTING_ELEMENTS, /* the same for a path that ends with [*] */
	SETTING_FIELDS,	  /* List of fields; text[] */
	SETTING_RULES,	  /* List of rules to repair by, in the standard form; text[] */
	SETTING_FILTER	  /* StoredFilter *; text */
} SettingType;

typedef struct Setting
{
	/* This names its column of cod3.monitor, and its argument of cod3_attach and cod3_alter. */
	const char *name;
	SettingType type;
	int offset; /* of its member */
	int size;
	int concerns; /* the CONCERNS_ flags of what must be rebuilt when it changes */

	/* The rest may be left out.  A value that equals the default is stored as a null. */
	union
	{
		bool truth;
		int integer;
		int64 bigint;
		double share;
		Interval interval;
	} by_default;
	int64 min;				  /* of an int or a bigint */
	const char *const *words; /* of a choice, ending with NULL */
	const char *part_of;	  /* the setting that it is reset with, and is null without */
	int flag_offset;		  /* of a bool that says whether it is set, if no value can say that */
	bool always_stored;		  /* is even the default written out? */
	bool not_empty;			  /* is an empty list of fields refused? */
	bool reads_columns;		  /* must the monitor's readers have SELECT on the columns it names? */
} Setting;

extern Oid setting_sql_type(const Setting *setting);
extern void setting_reset(const Setting *setting, void *base);
extern void setting_accept(const Setting *setting, void *base, Relation rel, Datum value);
extern void setting_load(const Setting *setting, void *base, Datum value);
extern bool setting_is_default(const Setting *setting, const void *base);
extern Parameter setting_parameter(const Setting *setting, const void *base);
extern bool setting_is_equal(const Setting *setting, const void *base, const void *other);
extern void setting_unshare(const Setting *setting, void *base);
extern void setting_rename_column(const Setting *setting, void *base, const ColumnRename *rename);
extern List *setting_columns(const Setting *setting, const void *base, Oid relid);

#endif
