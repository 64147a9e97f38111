// The search of the list of dependencies.  A dependency is an array: its left side, then its right.

// "zip -> city" looks for each word on its own side, and "zip city" on either.
export function parseSearch(text) {
	const split = (part) => part.split(/[\s,]+/).filter(Boolean);
	const [left, ...right] = text.split(/->|→/);
	return right.length > 0
		? { left: split(left), right: split(right.join(" ")) }
		: { either: split(left) };
}

// Does for a snapshot what the query "dependencies" does on the server.
export function searchDependencies({ total, page: all }, { words, skip, take }) {
	const has = (fields, wanted = []) =>
		wanted.every((word) => fields.join(" ").toLowerCase().includes(word.toLowerCase()));
	const found = all.filter(
		(fields) =>
			has(fields.slice(0, -1), words.left) &&
			has(fields.slice(-1), words.right) &&
			has(fields, words.either),
	);
	return {
		total: found.length,
		page: found.slice(skip, skip + take),
		omitted: total - all.length,
	};
}
