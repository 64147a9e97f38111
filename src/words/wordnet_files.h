/*
 * wordnet_files.h
 *	  Reads WordNet from the directory that cod3.wordnet_directory names.
 */
#ifndef COD3_WORDNET_FILES_H
#define COD3_WORDNET_FILES_H

#include "words/wordnet.h"

extern const WordNet *wordnet_read(bool report_absence);

#endif
