/*
 * classifier.h
 *	  Finds the cluster of a profile that is nearest to a document.
 */
#ifndef COD3_CLASSIFIER_H
#define COD3_CLASSIFIER_H

#include "utils/jsonb.h"

#include "rows/scope.h"

typedef struct Classifier Classifier;

extern Classifier *classifier_create(const Scope *scope, const List *clusters);
extern int classifier_nearest(Classifier *classifier, Jsonb *document);

#endif
