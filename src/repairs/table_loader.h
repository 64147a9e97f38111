/*
 * table_loader.h
 *	  Reads a source of any size into a coded table.
 */
#ifndef COD3_TABLE_LOADER_H
#define COD3_TABLE_LOADER_H

#include "coded/coded_file.h"
#include "repairs/coded_table.h"

extern CodedTable *coded_table_read(Source *source, const RowSink *also);
extern CodedTable *coded_table_of_file(CodedFile *file);
extern void coded_table_leave_memory(CodedTable *table);

#endif
