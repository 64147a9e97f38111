// Reduces the strengths between fields to a graph that can be read.

// Fields that all determine each other become one group.
function groupEquivalent(fields, determines) {
	const groups = [];
	for (const field of fields) {
		const home = groups.find((group) =>
			group.every((other) => determines(field, other) && determines(other, field)),
		);
		if (home) home.push(field);
		else groups.push([field]);
	}
	return groups;
}

// An arrow goes if two others still lead the same way.  The weakest go first.
function dropImplied(arrows) {
	const kept = new Set(arrows);
	const joined = new Set(arrows.map(({ from, to }) => `${from} ${to}`));
	for (const arrow of [...arrows].sort((a, b) => a.strength - b.strength)) {
		const { from, to } = arrow;
		if (
			arrows.some(
				(step) => kept.has(step) && step.from === from && joined.has(`${step.to} ${to}`),
			)
		) {
			kept.delete(arrow);
			joined.delete(`${from} ${to}`);
		}
	}
	return [...kept];
}

// strengthOf(a, b) is undefined where no row has both.  An arrow is {from, to, lhs, rhs, strength}:
// two positions in "groups", and the strongest dependency between their fields.
export function simplify(fields, strengthOf, least) {
	const determines = (a, b) => strengthOf(a, b) >= least;
	const related = fields.filter((a) => fields.some((b) => determines(a, b) || determines(b, a)));
	const groups = groupEquivalent(related, determines);
	const arrows = groups.flatMap((left, from) =>
		groups.flatMap((right, to) => {
			const pairs = left.flatMap((lhs) =>
				right.map((rhs) => ({ from, to, lhs, rhs, strength: strengthOf(lhs, rhs) })),
			);
			const strong = pairs.filter(({ strength }) => from !== to && strength >= least);
			return strong.sort((a, b) => b.strength - a.strength).slice(0, 1);
		}),
	);
	return { groups, arrows: dropImplied(arrows) };
}
