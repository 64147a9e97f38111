// One list of references from the answers that overlap.

/**
 * @typedef {object} Reference A row of cod3_references, or what the catalog has of one.
 * @property {string} id
 * @property {"kept" | "read" | "catalog"} origin
 * @property {string} from_rel
 * @property {string[]} from_fields
 * @property {string} to_rel
 * @property {string[]} to_fields
 * @property {boolean} declared
 * @property {string} join_sql
 * @property {string} [from_filter]
 * @property {string} [orphans_sql]
 * @property {number} [orphans]
 * @property {number} [overlap]
 * @property {number} [score]
 * @property {any} [features]
 */

// The quotes of a field's name and the order of a key's fields make no other reference.
const bare = (field) => field.replaceAll('"', "");

function idOf({ from_rel, from_fields, to_rel, to_fields, from_filter }) {
	const pairs = from_fields.map((field, i) => [bare(field), bare(to_fields[i])]).sort();
	return JSON.stringify([from_rel, to_rel, pairs, from_filter ?? null]);
}

const startOf = ({ from_rel, from_fields }) => JSON.stringify([from_rel, from_fields]);

/**
 * Between two kept tables the monitors are the more recent.  But they know nothing of other tables,
 * so a pair of theirs gives way if the search found that its field refers to one of those instead.
 * The catalog adds the foreign keys that neither has, such as those to a table that was not read.
 *
 * @param {{kept?: any[], keptTables: string[], read?: any[], declared?: any[]}} answers
 * @returns {Reference[]} best first
 */
export function mergeReferences({ kept, keptTables, read = [], declared = [] }) {
	const isKept = new Set(kept ? keptTables : []);
	const beyond = read.filter(
		({ from_rel, to_rel }) => !isKept.has(from_rel) || !isKept.has(to_rel),
	);
	const rivals = new Set(beyond.map(startOf));
	const confirmed = new Set(read.map(idOf));
	const stands = (each) =>
		each.declared || !rivals.has(startOf(each)) || confirmed.has(idOf(each));

	const merged = new Map();
	const origins = { kept: kept?.filter(stands) ?? [], read: beyond, catalog: declared };
	for (const [origin, list] of Object.entries(origins))
		for (const each of list) {
			const id = idOf(each);
			if (!merged.has(id)) merged.set(id, { ...each, id, origin });
			else if (origin === "catalog") merged.get(id).declared = true;
		}
	return [...merged.values()].sort((a, b) => (b.score ?? 1) - (a.score ?? 1));
}
