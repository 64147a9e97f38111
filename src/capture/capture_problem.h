/*
 * capture_problem.h
 *	  The reasons why a table's changes cannot be captured, and the error for each.
 */
#ifndef COD3_CAPTURE_PROBLEM_H
#define COD3_CAPTURE_PROBLEM_H

/* Why capture cannot follow a table, from the least grave. */
typedef enum CaptureProblem
{
	PROBLEM_NONE,
	PROBLEM_TRIGGER_ORIGIN_ONLY, /* enabled, but not for replication too */
	PROBLEM_TRIGGER_DISABLED,
	PROBLEM_TRIGGER_MISSING,
	PROBLEM_NO_SLOT,
	PROBLEM_NO_IDENTITY,
	PROBLEM_NOT_LOGGED,
	PROBLEM_NOT_HEAP,
	PROBLEM_PLUGIN_REFUSED,
	PROBLEM_WAL_LEVEL,
	PROBLEM_FOREIGN_PARTITION,
	PROBLEM_INHERITED,
	PROBLEM_COLUMNAR,
	PROBLEM_HYPERTABLE,
	PROBLEM_DISTRIBUTED
} CaptureProblem;

extern CaptureProblem capture_server_problem(void);
extern void capture_problem_raise(CaptureProblem problem, Oid relid, Oid member);

#endif
