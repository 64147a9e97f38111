// The answer to "is my data all right?".  It is yes only if nothing casts doubt on it.

import { counted } from "../format.js";

// An answer that the page has failed to renew for this long is no longer vouched for.
const OLD_MS = 15000;

/**
 * @typedef {{rel: string, holding: number, broken: number, unknown: number, incidents: number,
 *   acknowledged: number}} Tally The verdicts of one table's watches.
 */

/**
 * @param {Tally[]} tallies
 * @param {...("holding"|"broken"|"unknown"|"incidents"|"acknowledged")} columns
 */
export const total = (tallies, ...columns) =>
	tallies.flatMap((tally) => columns.map((column) => tally[column])).reduce((a, b) => a + b, 0);

/** @param {Tally[]} tallies */
export const rulesIn = (tallies) => total(tallies, "holding", "broken", "unknown");

/**
 * @param {{now: string, tables: Tally[], laggards: object[]}} health
 * @param {{now: string, isCutOff: boolean}} page The server's time when it last answered anything.
 * @returns {{tone: "good"|"warning"|"bad"|"plain", headline: string, doubts: string[]}}
 */
export function verdictOf({ now, tables, laggards }, page) {
	if (page.isCutOff || Date.parse(page.now) - Date.parse(now) > OLD_MS)
		return {
			tone: "warning",
			headline: "Not known",
			doubts: ["The latest verdicts have not arrived, so what is below may be out of date."],
		};

	const [rules, broken, unknown] = [
		rulesIn(tables),
		total(tables, "broken"),
		total(tables, "unknown"),
	];
	const doubts = [
		unknown > 0 && `${counted(unknown, "rule has", "rules have")} no verdict.`,
		laggards.length > 0 &&
			`${counted(laggards.length, "monitor is", "monitors are")} not current.`,
	].filter(Boolean);

	if (broken > 0)
		return {
			tone: "bad",
			headline: `${counted(broken, "rule is", "rules are")} broken`,
			doubts,
		};
	if (rules === 0) return { tone: "plain", headline: "Nothing is watched", doubts };
	if (doubts.length > 0) return { tone: "warning", headline: "Not known", doubts };
	const headline = rules === 1 ? "The one rule holds" : `All ${counted(rules, "rule")} hold`;
	return { tone: "good", headline, doubts };
}
