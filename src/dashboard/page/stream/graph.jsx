// The approximate dependencies between the fields that a query could group by.

import { useState } from "preact/hooks";
import { Diagram, textWidth, useLayout } from "../diagram.jsx";
import { score, steps } from "../format.js";
import { Answer, Empty, Panel } from "../parts.jsx";
import { abridge } from "../values.js";
import { simplify } from "./simplify.js";

const MOST_FIELDS = 14;
const MOST_LETTERS = 20;
const LINE = 16;

// The query's fields, and then those that the most rows of the window or the cluster have.
function rankFields(strengths, shares, groupBy) {
	const rank = (field) => (groupBy.includes(field) ? 11 : Math.round(10 * shares.get(field)));
	return Object.keys(strengths)
		.filter((field) => shares.has(field))
		.sort(
			(a, b) => rank(b) - rank(a) || steps(a).length - steps(b).length || a.localeCompare(b),
		);
}

// Where all fields are in one column, its name says nothing.
function labeller(fields) {
	const column = `${steps(fields[0] ?? "")[0]}.`;
	const start = fields.every((field) => field.startsWith(column)) ? column.length : 0;
	const names = fields.map((field) => field.slice(start));
	return (field) => abridge(field.slice(start), names, MOST_LETTERS);
}

function Drawing({ groups, arrows, label, groupBy }) {
	const sizes = groups.map((group) => ({
		width: 14 + Math.max(...group.map((field) => textWidth(label(field)))),
		height: 6 + LINE * group.length,
	}));
	const layout = useLayout(sizes, arrows, { nodesep: 4, ranksep: 34 });
	const links = arrows.map(({ from, to, lhs, rhs, strength }) => ({
		from,
		to,
		class: strength < 1 ? "dashed" : "",
		title: `${lhs} → ${rhs}: strength ${strength}`,
	}));
	return (
		<Diagram
			label="Dependencies between fields"
			layout={layout}
			arrows={links}
			greatestScale={1}
		>
			{groups.map((group, i) => (
				<g
					key={group}
					class={group.some((field) => groupBy.includes(field)) ? "chosen" : ""}
				>
					<rect {...sizes[i]} rx="5" />
					{group.map((field, line) => (
						<text
							key={field}
							x="7"
							y={LINE * (line + 1) - 1}
							class={groupBy.includes(field) ? "mark" : ""}
						>
							<title>{field}</title>
							{label(field)}
						</text>
					))}
				</g>
			))}
		</Diagram>
	);
}

function Strengths({ of: strengths, shares, least, groupBy, isPartial }) {
	const fields = rankFields(strengths, shares, groupBy);
	const drawn = fields.slice(0, MOST_FIELDS).sort();
	const strengthOf = (lhs, rhs) =>
		Object.hasOwn(strengths[lhs], rhs) ? strengths[lhs][rhs] : undefined;
	const graph = simplify(drawn, { strengthOf, supportOf: (field) => shares.get(field), least });
	const label = labeller(drawn);
	const legend = [
		(isPartial || drawn.length < fields.length) && `The ${drawn.length} commonest fields.`,
		graph.settled.length > 0 &&
			`Determined by all others: ${graph.settled.map(label).join(", ")}.`,
		graph.groups.some((group) => group.length > 1) && "Fields in one box are equivalent.",
		graph.arrows.some(({ strength }) => strength < 1) && "A dashed arrow nearly holds.",
	];
	return (
		<>
			{graph.groups.length > 0 ? (
				<Drawing {...graph} label={label} groupBy={groupBy} />
			) : (
				<Empty>Nothing to draw at this strength.</Empty>
			)}
			<p class="note legend">{legend.filter(Boolean).join(" ")}</p>
		</>
	);
}

export function Graph({ afds, support, cluster, groupBy }) {
	const [least, setLeast] = useState(0.9);
	const shares = new Map(
		cluster
			? Object.entries(cluster.fields)
			: support?.map((each) => [each.field, each.support]),
	);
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
				onInput={(event) => setLeast(event.currentTarget.valueAsNumber)}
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
			<Answer of={{ ...afds, notices: [] }}>
				{(strengths) => (
					<Strengths
						of={strengths}
						shares={shares}
						isPartial={afds.notices?.length > 0}
						least={least}
						groupBy={groupBy}
					/>
				)}
			</Answer>
		</Panel>
	);
}
