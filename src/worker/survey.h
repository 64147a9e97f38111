/*
 * survey.h
 *	  Looks over a worker's database now and then, for what no commit has announced.
 */
#ifndef COD3_SURVEY_H
#define COD3_SURVEY_H

extern void survey_if_due(void);

#endif
