/*
 * stock.h
 *	  The distinct rows of a stream, as codes, with the copies that each has now.
 */
#ifndef COD3_STOCK_H
#define COD3_STOCK_H

#include "repairs/sheet.h"

typedef struct Stock
{
	Budget *budget;
	Encoder *encoder;
	Dictionary *rows; /* numbers them from 1 */
	int64 *copies;	  /* by number; negative while a delete waits for its insert */
	Size capacity;
	int64 nrows;
	Size nnegative;
} Stock;

extern Stock *stock_create(Budget *budget, const Scope *scope);
extern Code stock_number(Stock *stock, const Code *row);
extern int64 stock_change(Stock *stock, Code number, int64 copies);
extern void stock_get_row(const Stock *stock, Code number, Code *row);
extern Code *stock_compact(Stock *stock, Budget *scratch);
extern Sheet *stock_sheet(const Stock *stock, Budget *scratch);

#endif
