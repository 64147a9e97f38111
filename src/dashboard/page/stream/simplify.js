// Reduces the strengths between fields to a graph that can be read.
//
// A strength counts only the rows that have both fields.  So a rare field says little of a common
// one: it may not share its box, nor stand in for an arrow between commoner ones.

const NEARLY = 0.9;
const MANY = 4;

// Fields that all determine each other become one group.
function groupEquivalent(fields, determines, supportOf) {
	const groups = [];
	const covers = (a, b) => determines(a, b) && supportOf(a) >= NEARLY * supportOf(b);
	for (const field of fields) {
		const home = groups.find((group) =>
			group.every((other) => covers(field, other) && covers(other, field)),
		);
		if (home) home.push(field);
		else groups.push([field]);
	}
	return groups;
}

// An arrow goes if two others still lead the same way.  The weakest go first.
function dropImplied(arrows, supportOf) {
	const kept = new Map(arrows.map((arrow) => [`${arrow.from} ${arrow.to}`, arrow]));
	for (const { from, to, lhs, rhs } of [...arrows].sort((a, b) => a.strength - b.strength)) {
		const least = NEARLY * Math.min(supportOf(lhs), supportOf(rhs));
		const leadsThere = (step) =>
			step.from === from && kept.has(`${step.to} ${to}`) && supportOf(step.rhs) >= least;
		if ([...kept.values()].some(leadsThere)) kept.delete(`${from} ${to}`);
	}
	return [...kept.values()];
}

// An arrow from every field would hide the rest, and mostly means that a field has one value.
function isDeterminedByAll(field, fields, strengthOf) {
	const strengths = fields
		.map((other) => strengthOf(other, field))
		.filter((each) => each != null);
	return strengths.length >= MANY && strengths.every((strength) => strength === 1);
}

// strengthOf(a, b) is undefined where no row has both.  An arrow is {from, to, lhs, rhs, strength}:
// two positions in "groups", and the strongest dependency between their fields.
export function simplify(all, { strengthOf, supportOf, least }) {
	const settled = all.filter((field) => isDeterminedByAll(field, all, strengthOf));
	const fields = all.filter((field) => !settled.includes(field));
	const determines = (a, b) => strengthOf(a, b) >= least;
	const related = fields.filter((a) => fields.some((b) => determines(a, b) || determines(b, a)));
	const groups = groupEquivalent(related, determines, supportOf);
	const arrows = groups.flatMap((left, from) =>
		groups.flatMap((right, to) => {
			const pairs = left.flatMap((lhs) =>
				right.map((rhs) => ({ from, to, lhs, rhs, strength: strengthOf(lhs, rhs) })),
			);
			const strong = pairs.filter(({ strength }) => from !== to && strength >= least);
			return strong.sort((a, b) => b.strength - a.strength).slice(0, 1);
		}),
	);
	return { settled, groups, arrows: dropImplied(arrows, supportOf) };
}
