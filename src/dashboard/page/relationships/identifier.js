// What tells the rows of a table apart.

import { useQuery } from "../hooks.js";

/**
 * A primary key is the identifier whatever a search would say, and needs no read.  Otherwise it is
 * the best of the table's rows, and not of an array's elements.  Where there are no fields, "lack"
 * says why.
 *
 * @param {string} rel
 * @param {{primary?: string[], mayRead: boolean, changes?: unknown}} known
 * @returns {{fields?: string[], lack?: string}}
 */
export function useIdentifier(rel, { primary, mayRead, changes }) {
	const enabled = mayRead && !primary;
	const { data, error } = useQuery("identifiers", { rel }, { scan: true, enabled, changes });
	const best = data?.page.find(({ features }) => !features.identifies);
	if (primary) return { fields: primary };
	if (best) return { fields: best.fields };
	if (error) return { lack: "not known" };
	return { lack: data ? "none found" : mayRead ? "…" : "not read" };
}
