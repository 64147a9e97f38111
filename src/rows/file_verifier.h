/*
 * file_verifier.h
 *	  Checks candidates against all rows of a file, within the limit on memory.
 */
#ifndef COD3_FILE_VERIFIER_H
#define COD3_FILE_VERIFIER_H

#include "engine/verification.h"
#include "rows/row_file.h"

extern void file_verify(RowFile *rows, Candidates *candidates);

#endif
