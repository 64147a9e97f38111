/*
 * settings.c
 *	  Defines the configuration parameters.
 */
#include "compat.h"

#include <limits.h>

#include "datatype/timestamp.h"
#include "utils/guc.h"

#include "settings.h"

#define KB_PER_GB (1024 * 1024)

int cod3_max_memory;
int cod3_max_results;
int cod3_max_fallback_rows;
int cod3_pushdown_min_rows;
int cod3_repartition_min_shards;
int cod3_monitor_max_memory;
int cod3_monitor_max_results;
int cod3_max_queue_size;
int cod3_max_retained_wal;
int cod3_history_max_size;
int cod3_history_retention;
int cod3_max_workers;
int cod3_max_database_workers;
bool cod3_allow_publication;
char *cod3_wordnet_directory;

typedef struct IntSetting
{
	const char *name;
	const char *description;
	int *variable;
	int initial;
	int min;
	int max;
	GucContext context;
	int flags;
} IntSetting;

static const IntSetting int_settings[] = {
	{"cod3.max_memory", "Sets the maximum memory of one call of a cod3 function.", &cod3_max_memory,
	 KB_PER_GB, 256, MAX_KILOBYTES, PGC_SUSET, GUC_UNIT_KB},
	{"cod3.max_results", "Sets the maximum number of dependencies or keys that one call finds.",
	 &cod3_max_results, 5000000, 1, INT_MAX, PGC_SUSET, 0},
	{"cod3.max_fallback_rows",
	 "Sets the maximum rows that a call reads when a monitor cannot answer for it.",
	 &cod3_max_fallback_rows, 5000000, 0, INT_MAX, PGC_USERSET, 0},
	{"cod3.pushdown_min_rows",
	 "Sets the minimum rows for which shards are asked in several steps, or with -1 turns asking off.",
	 &cod3_pushdown_min_rows, 100000, -1, INT_MAX, PGC_USERSET, 0},
	{"cod3.repartition_min_shards",
	 "Sets the minimum shards for which a distributed table is joined with itself.",
	 &cod3_repartition_min_shards, 128, 0, INT_MAX, PGC_USERSET, 0},
	{"cod3.monitor_max_memory", "Sets the maximum memory of one monitor.", &cod3_monitor_max_memory,
	 KB_PER_GB, 256, MAX_KILOBYTES, PGC_SIGHUP, GUC_UNIT_KB},
	{"cod3.monitor_max_results", "Sets the maximum number of dependencies and keys of one monitor.",
	 &cod3_monitor_max_results, 5000000, 1, INT_MAX, PGC_SIGHUP, 0},
	{"cod3.max_queue_size", "Sets the maximum disk space of a database's queue of changes.",
	 &cod3_max_queue_size, KB_PER_GB, 64, MAX_KILOBYTES, PGC_SIGHUP, GUC_UNIT_KB},
	{"cod3.max_retained_wal", "Sets the maximum WAL that a database's logical capture holds back.",
	 &cod3_max_retained_wal, 4 * 1024, 1, INT_MAX, PGC_SIGHUP, GUC_UNIT_MB},
	{"cod3.history_max_size", "Sets the maximum size of one monitor's history.",
	 &cod3_history_max_size, 64 * 1024, 8, 128 * 1024, PGC_SIGHUP, GUC_UNIT_KB},
	{"cod3.history_retention", "Sets how long monitors keep their history.",
	 &cod3_history_retention, 30 * SECS_PER_DAY, 1, INT_MAX, PGC_SIGHUP, GUC_UNIT_S},
	{"cod3.max_workers", "Sets the maximum number of cod3 workers in the server.",
	 &cod3_max_workers, 4, 0, MAX_WORKERS, PGC_SIGHUP, 0},
	{"cod3.max_database_workers", "Sets the maximum number of cod3 workers in one database.",
	 &cod3_max_database_workers, 2, 1, MAX_WORKERS, PGC_SIGHUP, 0},
};

void
settings_define(void)
{
	for (size_t i = 0; i < lengthof(int_settings); i++)
	{
		const IntSetting *setting = &int_settings[i];

		DefineCustomIntVariable(setting->name, setting->description, NULL, setting->variable,
								setting->initial, setting->min, setting->max, setting->context,
								setting->flags, NULL, NULL, NULL);
	}
	DefineCustomBoolVariable("cod3.allow_publication",
							 "Allows monitors in a database that publishes the tables of cod3.",
							 "Every subscriber must then have the extension.",
							 &cod3_allow_publication, false, PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomStringVariable("cod3.wordnet_directory",
							   "Sets the directory of the WordNet files that give synonyms.",
							   "An empty string turns synonyms off.", &cod3_wordnet_directory,
							   "/usr/share/wordnet", PGC_SUSET, 0, NULL, NULL, NULL);
	MarkGUCPrefixReserved("cod3");
}
