// The Relationships view.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { bytes, count, counted, score, tableName } from "../format.js";
import { hasScanned, useChoice, useQuery } from "../hooks.js";
import { Answer, Consent, Empty, Panel, Refresh, Table } from "../parts.jsx";
import { Ends, IdentifierEvidence, ReferenceEvidence } from "./evidence.jsx";
import { Tables } from "./tables.jsx";

// Opening the view does not read more than this unasked.
const FREE_BYTES = 256 * 1024 * 1024;

// A diagram of more tables than this cannot be read.
const MOST_TABLES = 40;

const touches = (rel) => (reference) => reference.from_rel === rel || reference.to_rel === rel;

// One table and its neighbours, or else the tables with the most references.
function excerpt(tables, references, focus) {
	const near = focus ? references.filter(touches(focus)) : references;
	const degrees = new Map((focus ? [focus] : tables).map((rel) => [rel, 0]));
	for (const rel of near.flatMap(({ from_rel, to_rel }) => [from_rel, to_rel]))
		degrees.set(rel, (degrees.get(rel) ?? 0) + 1);
	const drawn = [...degrees.keys()]
		.sort((a, b) => degrees.get(b) - degrees.get(a))
		.slice(0, MOST_TABLES);
	const links = near.filter(
		({ from_rel, to_rel }) => drawn.includes(from_rel) && drawn.includes(to_rel),
	);
	return { near, drawn, links, omitted: degrees.size - drawn.length };
}

function References({ list, chosen, onChoose }) {
	return (
		<Panel
			name="references"
			title="References"
			note={chosen?.join_sql ? "best first" : chosen && `from and to ${tableName(chosen)}`}
		>
			{list.length === 0 ? (
				<Empty>No field refers to a key here.</Empty>
			) : (
				<Table columns={["From and to", ["Orphans", "number"], ["Score", "number"]]}>
					{list.map((reference) => (
						<tr
							key={reference.join_sql}
							class="choice"
							aria-current={reference === chosen}
							onClick={() => onChoose(reference)}
						>
							<td class="wide">
								<button type="button" class="bare">
									<Ends of={reference} />
								</button>
							</td>
							<td class={reference.orphans > 0 ? "number flawed" : "number note"}>
								{count(reference.orphans)}
							</td>
							<td class="number">{score(reference.score)}</td>
						</tr>
					))}
				</Table>
			)}
		</Panel>
	);
}

function Schema({ schemas, schema, schemaChoice }) {
	const covered = schemas.filter(({ name, on_path }) => (schema ? name === schema : on_path));
	const tables = covered.flatMap((each) => each.tables);
	const size = covered.reduce((sum, each) => sum + each.bytes, 0);
	const [enabled, setEnabled] = useState(
		isSnapshot || size <= FREE_BYTES || hasScanned("references", { schema }),
	);
	const references = useQuery("references", { schema }, { scan: true, enabled });
	const [focus, setFocus] = useState(null);
	const [choice, setChoice] = useState(null);
	const { near, drawn, links, omitted } = excerpt(tables, references.data ?? [], focus);
	const chosen = drawn.includes(choice) || near.includes(choice) ? choice : (near[0] ?? drawn[0]);

	function focusOn(event) {
		setFocus(event.target.value || null);
		setChoice(event.target.value);
	}
	const tools = (
		<>
			{schemaChoice}
			<select aria-label="Table" onChange={focusOn}>
				<option value="">All tables ({count(tables.length)})</option>
				{tables.map((rel) => (
					<option key={rel} value={rel}>
						{tableName(rel)}
					</option>
				))}
			</select>
			<Refresh of={references} />
		</>
	);
	const diagram = () =>
		drawn.length === 0 ? (
			<Empty>This role can read no table here.</Empty>
		) : (
			<>
				{omitted > 0 && (
					<p class="notice">
						{count(omitted)} more tables are left out. Choose one to see its neighbours.
					</p>
				)}
				<Tables tables={drawn} references={links} chosen={chosen} onChoose={setChoice} />
			</>
		);
	return (
		<>
			<Panel
				name="tables"
				title="Tables"
				note="solid: foreign key; dashed: discovered"
				tools={tools}
				stale={references.stale}
			>
				{enabled ? (
					<Answer of={references}>{diagram}</Answer>
				) : (
					<Consent onGiven={() => setEnabled(true)}>
						Finding references reads {counted(tables.length, "table")}, about{" "}
						{bytes(size)}.
					</Consent>
				)}
			</Panel>
			{references.data && (
				<References
					list={drawn.includes(choice) ? near.filter(touches(choice)) : near}
					chosen={chosen}
					onChoose={setChoice}
				/>
			)}
			{references.data &&
				chosen &&
				(chosen.join_sql ? (
					<ReferenceEvidence of={chosen} />
				) : (
					<IdentifierEvidence key={chosen} rel={chosen} />
				))}
		</>
	);
}

export function Relationships() {
	const schemas = useQuery("schemas", {}, { every: 10000 });
	const [schema, setSchema] = useChoice("schema");
	const schemaChoice = !isSnapshot && schemas.data?.some(({ on_path }) => !on_path) && (
		<select
			aria-label="Schema"
			value={schema ?? ""}
			onChange={(event) => setSchema(event.currentTarget.value || null)}
		>
			<option value="">The search path</option>
			{schemas.data.map(({ name }) => (
				<option key={name} value={name}>
					Schema {name}
				</option>
			))}
		</select>
	);
	return (
		<Answer of={schemas}>
			{(list) => (
				<Schema key={schema} schemas={list} schema={schema} schemaChoice={schemaChoice} />
			)}
		</Answer>
	);
}
