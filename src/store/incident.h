/*
 * incident.h
 *	  The periods in which watches did not hold: the rows of cod3.incident and their evidence.
 */
#ifndef COD3_INCIDENT_H
#define COD3_INCIDENT_H

#include "utils/uuid.h"

#include "rules/rule_kind.h"

typedef struct Incident
{
	TimestampTz opened_at;
	bool is_open;
	TimestampTz closed_at;
	bool has_error;
	double worst_error;
	char *acknowledged_by; /* or NULL */
	char *note;			   /* or NULL */
	char *evidence;		   /* JSON text, or NULL */
	Bitmapset *attnums;	   /* of the columns that the evidence may show */
} Incident;

/* How a watch stood before a verdict. */
typedef struct WatchState
{
	bool held;
	bool had_open_incident;
} WatchState;

/* The incident lasts only for the call. */
typedef void (*IncidentVisitor)(void *arg, const Incident *incident);

/* All of these need an open catalog. */
extern bool incident_follow_verdict(const pg_uuid_t *watch, const Verdict *verdict,
									WatchState before, TimestampTz at);
extern bool incident_is_open(const pg_uuid_t *watch);
extern bool incident_acknowledge(const pg_uuid_t *watch, const char *role, const char *note);
extern void incidents_visit(const pg_uuid_t *watch, Budget *budget, IncidentVisitor visit,
							void *arg);
extern void incidents_prune(const pg_uuid_t *monitor);
extern void incidents_delete(const pg_uuid_t *watch);

#endif
