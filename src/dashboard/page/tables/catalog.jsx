// The tables that the role can read, and what it costs to read them.

import { FREE_ROWS } from "../dependencies/evidence.jsx";
import { bytes, counted, tableName } from "../format.js";
import { linkTo, useQuery } from "../hooks.js";

/**
 * @typedef {{oid: string, rel: string, name: string, schema: string, on_path: boolean, comment: string|null,
 *   rows: number|null, bytes: number, changes: number, columns: string[], has_hidden_rows: boolean,
 *   has_hidden_columns: boolean, has_documents: boolean}} Listed
 */

// Opening a view does not read more bytes than this unasked.
export const FREE_BYTES = 256 * 1024 * 1024;

export const useTables = () => useQuery("tables", {}, { every: 3000 });

/**
 * What a scan of a table depends on.  Views that share a scan must describe that alike.
 * @param {Listed} table
 */
export const stateOf = ({ oid, changes, columns }) => [oid, changes, columns];

/** @param {{rows: number|null, bytes: number}} table */
export const sizeOfTable = (table) => ({
	isLarge: table.rows > FREE_ROWS || table.bytes > FREE_BYTES,
	text: [table.rows && `about ${counted(table.rows, "row")}`, table.bytes && bytes(table.bytes)]
		.filter(Boolean)
		.join(" in "),
});

/** @param {Listed[]} tables */
export function sizeOfPath(tables) {
	const sum = (column) =>
		tables.reduce((sum, table) => sum + (table.on_path ? table[column] : 0), 0);
	const whole = { rows: sum("rows"), bytes: sum("bytes") };

	// The rows give away tables that are too new to have a size in the catalog.
	const isLarge = whole.bytes > FREE_BYTES || whole.rows > 10 * FREE_ROWS;
	return { ...sizeOfTable(whole), isLarge };
}

/**
 * Whether each of the words is in one of the texts, in any case.
 * @param {string} words
 * @param {(string|null)[]} texts
 */
export function matches(words, texts) {
	const whole = texts.join(" ").toLowerCase();
	return words.split(/\s+/).every((word) => whole.includes(word.toLowerCase()));
}

/** @param {string} rel */
export const linkToTable = (rel) => linkTo("tables", { rel });

/** @param {{rel: string|null, children?: import("preact").ComponentChildren}} props */
export function TableLink({ rel, children = tableName(rel) }) {
	return rel ? <a href={linkToTable(rel)}>{children}</a> : null;
}
