// Which panes the timeline draws, and what their times are called.

import { dateTime, moment } from "../format.js";

const DAY_MS = 86400000;

// A longer gap is drawn as this many empty panes.
const MOST_BLANKS = 5;

/**
 * @typedef {{start: number, end: number}} Span
 * @typedef {Span & {rows?: number, isCurrent?: boolean, slide?: any}} Bar
 */

/** @type {(row: any) => Span} of a row of cod3_panes or cod3_slides */
export const spanOf = (row) => ({
	start: Date.parse(row.pane_start),
	end: Date.parse(row.pane_end),
});

const lengthOf = ({ start, end }) => end - start;

// Bars have one width, so only panes of one length can be compared.  These are the slides around
// "shown" that no other length interrupts or overlaps, and the window's panes if they follow on.
function runAround(shown, panes, slides) {
	const anchor = spanOf(shown);
	const fits = (row) => lengthOf(spanOf(row)) === lengthOf(anchor);
	const others = slides.filter((row) => !fits(row)).map(spanOf);
	const before = others.filter(({ start }) => start <= anchor.start);
	const after = others.filter(({ start }) => start > anchor.start);
	const from = Math.min(anchor.start, Math.max(...before.map(({ end }) => end)));
	const to = Math.min(...after.map(({ start }) => start));
	return [
		...slides.filter((row) => fits(row) && spanOf(row).start >= from && spanOf(row).start < to),
		...(after.length === 0 ? panes.filter(fits) : []),
	];
}

/**
 * Panes in order, each with the slide that it ended, if that was recorded.
 *
 * @param {any} shown the slide on screen, or else the open pane
 * @param {any[]} panes
 * @param {any[]} slides
 * @returns {Bar[]}
 */
export function barsAround(shown, panes, slides) {
	const byStart = new Map();
	for (const row of runAround(shown, panes, slides)) {
		const span = spanOf(row);
		const slide = row.window_start ? row : byStart.get(span.start)?.slide;
		byStart.set(span.start, { ...span, rows: row.rows, isCurrent: row.in_window, slide });
	}
	const known = [...byStart.values()].sort((a, b) => a.start - b.start);
	return known.flatMap((pane, i) => {
		const length = lengthOf(pane);
		const missing =
			i + 1 < known.length ? Math.floor((known[i + 1].start - pane.end) / length) : 0;
		const blank = (_, n) => ({
			start: pane.end + n * length,
			end: pane.end + (n + 1) * length,
		});
		return [pane, ...Array.from({ length: Math.min(missing, MOST_BLANKS) }, blank)];
	});
}

// Such panes begin at midnight in UTC, which is on the day before in any zone to the west.
const isDaily = (span) => lengthOf(span) % DAY_MS === 0;
const dayOf = (time) => new Date(time).toISOString().slice(0, 10);

/** @type {(time: number, pane: Span) => string} an edge of a pane like this one */
export const edgeText = (time, pane) => (isDaily(pane) ? `${dayOf(time)} UTC` : moment(time));

/** @type {(pane: Span) => string} without the seconds or the time of day, where panes have none */
export function tickText(pane) {
	if (isDaily(pane)) return dayOf(pane.start);
	return lengthOf(pane) % 60000 === 0 ? moment(pane.start).slice(0, -3) : moment(pane.start);
}

/**
 * A time that names a slide when it is given to as_of, in a session of any zone.
 *
 * @type {(slide: any) => string}
 */
export function asOfText(slide) {
	const span = spanOf(slide);
	if (isDaily(span)) return `${dayOf(span.start)} 00:00:00+00`;
	const east = -new Date(span.start).getTimezoneOffset();
	const offset = new Date(Math.abs(east) * 60000).toISOString().slice(11, 16).replace(":00", "");
	const fraction = slide.pane_start.match(/\.\d+/)?.[0] ?? "";
	return `${dateTime(span.start)}${fraction}${east < 0 ? "-" : "+"}${offset}`;
}
