// Values as text, such that two that differ never look the same.

import { stringify } from "./json.js";

// Controls, characters that have no width, and every blank but the ordinary one.
const UNSEEN = /[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]|(?! )\p{Z}/gu;
const LIKE_NOTHING = /^$|^\s|\s$|^null$/i;
const LIKE_JSON = /^(["[]|\{["}])|^(true|false|-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?)$/;

const escaped = (text) =>
	text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

// An accent that follows its letter looks like the one character that stands for both.
function reveal(text) {
	const plain = text.replace(UNSEEN, escaped);
	return plain === plain.normalize() ? plain : plain.replace(/\p{M}/gu, escaped);
}

/**
 * A string is bare, unless it would read like another value or some of it could not be seen.
 * @param {unknown} value
 * @param {boolean} [written] the server has put the value into text, so "12" may be a number
 * @returns {string}
 */
export function valueText(value, written = false) {
	if (value == null) return "NULL";
	const isBare =
		typeof value === "string" &&
		!LIKE_NOTHING.test(value) &&
		(written || !LIKE_JSON.test(value)) &&
		reveal(value) === value;
	return isBare ? value : reveal(stringify(value));
}

function commonStart(one, other) {
	let length = 0;
	while (length < one.length && one[length] === other[length]) length++;
	return length;
}

// A cut must not part the two halves of a character.
const boundary = (text, at) => (/[\udc00-\udfff]/.test(text[at] ?? "") ? at - 1 : at);

/**
 * Cuts a long text to its start and the places where it first differs from each of the others.
 * @param {string} text
 * @param {string[]} others
 * @param {number} most the length up to which a text stays whole
 * @returns {string}
 */
export function abridge(text, others, most) {
	if (text.length <= most) return text;
	const reach = Math.floor(most / 4);
	const forks = others.filter((other) => other !== text).map((other) => commonStart(text, other));
	const isPlain = forks.every((at) => at < 3 * reach);
	const spans = isPlain
		? [
				[0, 3 * reach],
				[text.length - reach + 1, text.length],
			]
		: [[0, reach], ...forks.sort((a, b) => a - b).map((at) => [at - reach, at + 2 * reach])];

	let kept = "";
	let end = 0;
	for (const [from, to] of [...spans, [text.length, text.length]]) {
		// A gap of a letter or two is not worth its mark.
		const start = from > end + 2 ? boundary(text, from) : end;
		kept += start > end ? "…" : "";
		end = Math.max(end, boundary(text, Math.min(to, text.length)));
		kept += text.slice(start, end);
	}
	return kept;
}

/**
 * Parts a text into what comes before, in and after its difference from the likest of the others.
 * @param {string} text
 * @param {string[]} others
 * @returns {string[] | null} null if none has most of it in common
 */
export function difference(text, others) {
	const reversed = (each) => each.split("").reverse().join("");
	let best = null;
	let bestShared = Math.max(8, text.length / 2);
	for (const other of others.filter((each) => each !== text)) {
		const start = boundary(text, commonStart(text, other));
		const tail = commonStart(reversed(text.slice(start)), reversed(other.slice(start)));
		const end = Math.max(start, boundary(text, text.length - tail));
		if (start + tail <= bestShared) continue;
		bestShared = start + tail;
		best = [text.slice(0, start), text.slice(start, end), text.slice(end)];
	}
	return best;
}
