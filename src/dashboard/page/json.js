// JSON whose numbers keep all their digits.  Two values that differ must not look alike.

// A number that a double cannot hold.  It computes as the nearest double, and prints as it was written.
class Exact extends Number {
	constructor(text) {
		super(text);
		this.text = text;
	}

	toString() {
		return this.text;
	}
}

const STRING_OR_LONG_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.]{15,}(?:e[+-]?\d+)?/g;

const digits = (text) => text.replace(/e.*|\D/g, "").replace(/^0+|0+$/g, "");

// Such a number travels as a string that begins with a NUL, which no text in PostgreSQL can.
export function parse(json) {
	const marked = json.replace(STRING_OR_LONG_NUMBER, (token) =>
		token[0] === '"' || digits(token) === digits(`${Number(token)}`)
			? token
			: `"\\u0000${token}"`,
	);
	if (marked === json) return JSON.parse(json);
	return JSON.parse(marked, (_key, value) =>
		typeof value === "string" && value[0] === "\0" ? new Exact(value.slice(1)) : value,
	);
}

export function stringify(value) {
	if (value instanceof Exact) return value.text;
	if (Array.isArray(value)) return `[${value.map(stringify).join(", ")}]`;
	if (value === null || typeof value !== "object") return JSON.stringify(value);
	const members = Object.entries(value).map((member) => member.map(stringify).join(": "));
	return `{${members.join(", ")}}`;
}
