// The SQL that turns documents into columns, or a wide table into several.  The page never runs it.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { Fold, Sql } from "../fold.jsx";
import { hasScanned, useQuery } from "../hooks.js";
import { Answer, CopySql, Empty, Panel, Tag } from "../parts.jsx";

const scriptOf = (steps) =>
	steps.map(({ statement }) => `${statement.replace(/;\s*$/, "")};`).join("\n\n");

function Plan({ steps }) {
	const made = steps.filter(({ role }) => !["schema", "constraint"].includes(role));
	return (
		<>
			<ul class="rule-list">
				{made.map(({ name, role, reason, parent }) => (
					<li key={name}>
						<div>
							<code>{name}</code>
							<p class="note">{reason ?? (parent && `Belongs to ${parent}.`)}</p>
						</div>
						<Tag>{role}</Tag>
					</li>
				))}
			</ul>
			<Fold summary="The SQL">
				<Sql text={scriptOf(steps)} />
			</Fold>
		</>
	);
}

// A plan reads the table several times and few visits need one, so it waits to be asked for.
function Planner({
	title,
	query,
	args,
	purpose,
	isWorthwhile,
	note = "",
	nothing = "",
	tools = null,
}) {
	const [isWanted, setWanted] = useState(isSnapshot || hasScanned(query, args));
	const plan = useQuery(query, args, { scan: true, enabled: isWanted });
	const steps = !plan.stale && plan.data && isWorthwhile(plan.data) ? plan.data : null;
	const allTools = (
		<>
			{tools}
			{steps && <CopySql sql={scriptOf(steps)}>Copy SQL</CopySql>}
		</>
	);
	return (
		<Panel name="plan" title={title} note={note} tools={allTools} stale={plan.stale}>
			{isWanted ? (
				<Answer of={plan}>
					{(data) =>
						isWorthwhile(data) ? <Plan steps={data} /> : <Empty>{nothing}</Empty>
					}
				</Answer>
			) : (
				<Empty>
					<p>{purpose} Planning reads the table, and changes nothing.</p>
					<button type="button" onClick={() => setWanted(true)}>
						Write the SQL
					</button>
				</Empty>
			)}
		</Panel>
	);
}

/** @param {{rel: string}} props */
export function Flatten({ rel }) {
	const [materialize, setMaterialize] = useState(null);
	const choose = (event) => setMaterialize(event.target.selectedIndex === 1 || null);
	return (
		<Planner
			title="Flatten"
			query="flatten"
			args={{ rel, materialize }}
			purpose="cod3 can write typed views or tables that hold every value of the documents."
			isWorthwhile={() => true}
			tools={
				!isSnapshot && (
					<select aria-label="Flatten into" onChange={choose}>
						<option>Views</option>
						<option>Tables</option>
					</select>
				)
			}
		/>
	);
}

/** @param {{rel: string, sample_rows?: number, note?: string}} props */
export function Normalize({ rel, sample_rows, note }) {
	return (
		<Planner
			title="Normalize"
			note={note}
			query="normalize"
			args={{ rel, sample_rows }}
			purpose="cod3 can split a wide table into lookup tables, with a view that gives back every row."
			isWorthwhile={(steps) => steps.some(({ role }) => role === "lookup")}
			nothing="No columns would move to a table of their own."
		/>
	);
}
