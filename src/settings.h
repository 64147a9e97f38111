/*
 * settings.h
 *	  The configuration parameters.  docs/reference.md describes them.
 */
#ifndef COD3_SETTINGS_H
#define COD3_SETTINGS_H

/* The most that cod3.max_workers may be. */
#define MAX_WORKERS 64

/* Sizes are in kilobytes. */
extern int cod3_max_memory;
extern int cod3_max_results;
extern int cod3_max_fallback_rows;
extern int cod3_pushdown_min_rows;
extern int cod3_repartition_min_shards;
extern int cod3_monitor_max_memory;
extern int cod3_monitor_max_results;
extern int cod3_max_queue_size;
extern int cod3_max_retained_wal; /* in megabytes */
extern int cod3_history_max_size;
extern int cod3_history_retention; /* in seconds */
extern int cod3_max_workers;
extern int cod3_max_database_workers;

extern bool cod3_allow_publication;
extern char *cod3_wordnet_directory;

extern void settings_define(void);

#endif
