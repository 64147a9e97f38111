/*
 * evidence_row.h
 *	  What a watch shows of a row: its key and the rule's fields.
 */
#ifndef COD3_EVIDENCE_ROW_H
#define COD3_EVIDENCE_ROW_H

#include "rules/rule_kind.h"
#include "rules/top_rows.h"

typedef struct EvidenceLayout EvidenceLayout;

extern EvidenceLayout *evidence_layout_create(const RuleChecker *checker);
extern Image evidence_row_image(const EvidenceLayout *layout, Row *row);
extern char *evidence_row_json(const EvidenceLayout *layout, Image image);
extern char *evidence_rows_json(const EvidenceLayout *layout, const TopRows *top, int most);

#endif
