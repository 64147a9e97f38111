/*
 * slide_redaction.h
 *	  Takes the fields of dropped columns out of a stored slide.
 */
#ifndef COD3_SLIDE_REDACTION_H
#define COD3_SLIDE_REDACTION_H

#include "store/slides.h"

extern void redact_slide(Budget *budget, Oid relid, StoredSlide *slide, Section section);

#endif
