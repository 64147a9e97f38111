/*
 * yaml.h
 *	  Writes YAML in block style.
 */
#ifndef COD3_YAML_H
#define COD3_YAML_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

/*
 * A place in a document: a mapping or a sequence at some depth.  Opening one within it gives a new
 * Yaml, and nothing needs closing.  Keys are constants, and are written as they are.
 */
typedef struct Yaml
{
	StringInfo out;
	int depth;
	bool needs_dash; /* is it an item of a sequence, which has no line yet? */
} Yaml;

extern Yaml yaml_open(Yaml *mapping, const char *key);
extern Yaml yaml_item(const Yaml *sequence);

extern void yaml_text(Yaml *mapping, const char *key, const char *text);
extern void yaml_texts(Yaml *mapping, const char *key, const List *texts);
extern void yaml_verbatim(Yaml *mapping, const char *key, const char *yaml);
extern void yaml_word_item(const Yaml *sequence, const char *word);
extern void yaml_comment(const Yaml *place, const char *text);

#endif
