/*
 * coded_file.h
 *	  A source's rows as exact codes, in table order, however many there are.
 */
#ifndef COD3_CODED_FILE_H
#define COD3_CODED_FILE_H

#include "coded/value_spill.h"
#include "rows/source.h"

typedef struct CodedFile
{
	Budget *budget;
	Encoder *encoder; /* knows the fields */
	RowFile *rows;
	ValueSpill *spill;
	Size checked_at; /* for budget_has_grown */
} CodedFile;

extern CodedFile *coded_file_read(Source *source, double min_support, bool keep_values);

/* For a caller that scans by itself. */
extern CodedFile *coded_file_create(Budget *budget, Encoder *encoder, bool keep_values);
extern RowSink coded_file_sink(CodedFile *file);
extern void coded_file_finish(CodedFile *file);

extern bool coded_file_is_dense(const CodedFile *file, int field);
extern void coded_file_visit_values(CodedFile *file, int field, ValueVisitor visit, void *arg);
extern void coded_file_close(CodedFile *file);

#endif
