// The approximate dependencies between the fields that a query could group by.

import { useState } from "preact/hooks";
import { Diagram, LETTER } from "../diagram.jsx";
import { count, score, shorten, steps } from "../format.js";
import { Answer, Empty, Panel } from "../parts.jsx";
import { simplify } from "./simplify.js";

const MOST_FIELDS = 16;
const MOST_LETTERS = 24;
const LINE = 16;

// The query's fields, and then those that the most rows of the window or the cluster have.
function rankFields(strengths, support, cluster, groupBy) {
	const shares = new Map(
		cluster
			? Object.entries(cluster.fields)
			: support?.map((each) => [each.field, each.support]),
	);
	const rank = (field) =>
		groupBy.includes(field) ? 11 : Math.round(10 * (shares.get(field) ?? 0));
	return Object.keys(strengths)
		.filter((field) => !cluster || shares.has(field))
		.sort(
			(a, b) => rank(b) - rank(a) || steps(a).length - steps(b).length || a.localeCompare(b),
		);
}

// Where all fields are in one column, its name says nothing.
function labeller(fields) {
	const column = `${steps(fields[0])[0]}.`;
	const start = fields.every((field) => field.startsWith(column)) ? column.length : 0;
	return (field) => shorten(field.slice(start), MOST_LETTERS);
}

function Drawing({ fields, strengths, least, groupBy }) {
	const strengthOf = (lhs, rhs) =>
		Object.hasOwn(strengths[lhs], rhs) ? strengths[lhs][rhs] : undefined;
	const { groups, arrows } = simplify([...fields].sort(), strengthOf, least);
	if (groups.length === 0) return <Empty>No dependency is this strong.</Empty>;

	const label = labeller(fields);
	const boxes = groups.map((group) => {
		const width = 14 + LETTER * Math.max(...group.map((field) => label(field).length));
		const height = 6 + LINE * group.length;
		const content = (
			<g class={group.some((field) => groupBy.includes(field)) ? "chosen" : ""}>
				<rect width={width} height={height} rx="5" />
				{group.map((field, i) => (
					<text
						key={field}
						x="7"
						y={LINE * (i + 1) - 1}
						class={groupBy.includes(field) ? "mark" : ""}
					>
						<title>{field}</title>
						{label(field)}
					</text>
				))}
			</g>
		);
		return { width, height, content };
	});
	const links = arrows.map(({ from, to, lhs, rhs, strength }) => ({
		from,
		to,
		class: strength < 1 ? "dashed" : "",
		title: `${lhs} → ${rhs}: strength ${strength}`,
	}));
	return (
		<Diagram
			label="Dependencies between fields"
			boxes={boxes}
			arrows={links}
			spacing={{ nodesep: 6, ranksep: 36 }}
		/>
	);
}

export function Graph({ afds, support, cluster, groupBy }) {
	const [least, setLeast] = useState(0.9);
	const fields = rankFields(afds.data ?? {}, support, cluster, groupBy);
	const slider = (
		<label class="slider">
			Strength ≥ {score(least)}
			<input
				type="range"
				aria-label="Least strength"
				min="0"
				max="1"
				step="0.01"
				value={least}
				onInput={(event) => setLeast(event.target.valueAsNumber)}
			/>
		</label>
	);
	return (
		<Panel
			name="graph"
			title="Dependency graph"
			note={cluster && `fields of cluster ${cluster.cluster}`}
			tools={slider}
			stale={afds.stale}
		>
			<Answer of={afds}>
				{(strengths) => (
					<>
						<Drawing
							fields={fields.slice(0, MOST_FIELDS)}
							strengths={strengths}
							least={least}
							groupBy={groupBy}
						/>
						<p class="note legend">
							{fields.length > MOST_FIELDS &&
								`The ${MOST_FIELDS} commonest of ${count(fields.length)} fields. `}
							Fields in one box determine each other; dashes mean nearly; implied
							arrows are left out.
						</p>
					</>
				)}
			</Answer>
		</Panel>
	);
}
