/*
 * rule_form.h
 *	  Recognizes the rules that other tools have a name for.
 */
#ifndef COD3_RULE_FORM_H
#define COD3_RULE_FORM_H

#include "export/model.h"

extern void recognize_rule_form(ModelRule *rule, const ModelTable *table);

#endif
