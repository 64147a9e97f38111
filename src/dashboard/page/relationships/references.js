// The references among tables, from the three places that know of them: monitors that keep them, a
// search of the rows, and the catalog.

import { isSnapshot } from "../api.js";
import { useQuery } from "../hooks.js";
import { stateOf } from "../tables/catalog.jsx";
import { mergeReferences } from "./merge.js";

/** @returns {import("../hooks.js").Query} the primary key of each table, and all foreign keys */
export const useDeclaredKeys = () => useQuery("declared_keys", {}, { every: 5000 });

/**
 * The monitors whose references this role can have without a read.  A snapshot keeps nothing current.
 * @param {any[]} monitors
 * @param {import("../tables/catalog.jsx").Listed[]} tables
 */
export function keepersOf(monitors, tables) {
	const whole = tables.filter((table) => !table.has_hidden_rows && !table.has_hidden_columns);
	const rels = new Set(whole.map(({ rel }) => rel));
	return monitors.filter(
		({ rel, state, settings }) =>
			!isSnapshot && settings.refs && state === "live" && rels.has(rel),
	);
}

/**
 * A snapshot has one search, of all schemas.
 * @param {import("../tables/catalog.jsx").Listed[]} tables
 */
export const searchOf = (tables) =>
	isSnapshot ? {} : { schemas: [...new Set(tables.map(({ schema }) => schema))] };

/**
 * The references from and to some tables.  They are not searched if all are kept.
 * @param {import("../tables/catalog.jsx").Listed[]} tables
 * @param {{keepers?: any[], mayRead?: boolean}} [options]
 */
export function useReferences(tables, { keepers = [], mayRead = true } = {}) {
	const rels = keepers.map(({ rel }) => rel);
	const unkept = tables.filter(({ rel }) => !rels.includes(rel));
	const isKept = unkept.length < tables.length;
	const isSearched = mayRead && unkept.length > 0;

	// The worker always has the answer for all kept tables, even on a standby.
	const revision = keepers.map(({ changes, published_at }) => [changes, published_at]);
	const kept = useQuery("references", { rels }, { enabled: isKept, every: 3000, revision });
	const changes = unkept.map(stateOf);
	const search = useQuery("references", searchOf(tables), {
		scan: true,
		enabled: isSearched,
		changes,
	});
	const declared = useDeclaredKeys();

	const covered = new Set(tables.map(({ rel }) => rel));
	const list = mergeReferences({
		kept: isKept ? kept.data : undefined,
		keptTables: rels,
		read: isSearched ? search.data : undefined,
		declared: declared.data?.foreign,
	}).filter(({ from_rel, to_rel }) => covered.has(from_rel) || covered.has(to_rel));
	const needed = [declared, isKept && kept, unkept.length > 0 && search].filter(Boolean);
	return {
		list,
		kept: isKept ? kept : undefined,
		search: isSearched ? search : undefined,
		declared,
		unkept,
		isComplete: needed.every(({ data }) => data !== undefined),
	};
}
