/*
 * kept_reader.h
 *	  Gets a caller the schema, identifiers or references that monitors with refs have published.
 */
#ifndef COD3_KEPT_READER_H
#define COD3_KEPT_READER_H

#include "references/reference_context.h"
#include "rows/source.h"
#include "store/stored_reports.h"

/* Each returns false if the caller must compute the answer.  The cells lie in the budget. */
extern bool read_kept_report(const Source *source, TableReport report, List **cells);
extern bool read_kept_references(const ReferenceOptions *options, Budget *budget, List **cells);

extern bool sees_whole_table(Oid relid);
extern ReferenceSet reference_set_as_seen(List *definitions);

#endif
