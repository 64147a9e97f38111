/*
 * predictions.h
 *	  What each rule says that a row's right-hand cell should hold.
 */
#ifndef COD3_PREDICTIONS_H
#define COD3_PREDICTIONS_H

#include "repairs/equivalence_classes.h"

typedef struct Prediction
{
	Code value;		 /* NULL_CODE if the rule predicts nothing */
	double weight;	 /* from 0 to 1 */
	double spelling; /* from 0 to 1: how surely the cell is that value misspelt */
} Prediction;

/* A row that is being repaired. */
typedef struct JudgedRow
{
	const RepairModel *model;
	const EquivalenceClasses *classes; /* may be NULL */
	RowId number;					   /* in the table that the classes were made from */
	const Code *original;			   /* as the model has counted it */
	Code *row;						   /* with the repairs so far */
	Prediction *predictions;		   /* by rule, as predict_all left them */
} JudgedRow;

extern Vote vote_with_row(const JudgedRow *judged, const RepairRule *rule);
extern Prediction predict(const JudgedRow *judged, const RepairRule *rule);
extern bool predict_all(JudgedRow *judged);

#endif
