// The Relationships view.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { bytes, count, counted, score, tableName } from "../format.js";
import { amendRoute, hasScanned, useChoice } from "../hooks.js";
import { Answer, Empty, Panel, Refresh, Table, Tag } from "../parts.jsx";
import { FREE_BYTES, stateOf, useTables } from "../tables/catalog.jsx";
import { Ends, IdentifierEvidence, ReferenceEvidence } from "./evidence.jsx";
import { keepersOf, searchOf, useReferences } from "./references.js";
import { Tables } from "./tables.jsx";

// So many tables are drawn at first, and so many on request.  Beyond that a layout takes too long.
const FIRST_TABLES = 40;
const MOST_TABLES = 250;

// No schema of a user's can have this name.
const ALL_SCHEMAS = "pg_all";

const touches = (rel) => (reference) => reference.from_rel === rel || reference.to_rel === rel;

// One table and its neighbours, or else the tables with the most references.
function excerpt(tables, references, focus, most) {
	const near = focus ? references.filter(touches(focus)) : references;
	const degrees = new Map((focus ? [focus] : tables).map((rel) => [rel, 0]));
	for (const rel of near.flatMap(({ from_rel, to_rel }) => [from_rel, to_rel]))
		degrees.set(rel, (degrees.get(rel) ?? 0) + 1);
	const drawn = [...degrees.keys()]
		.sort((a, b) => degrees.get(b) - degrees.get(a) || a.localeCompare(b))
		.slice(0, most);
	const links = near.filter(
		({ from_rel, to_rel }) => drawn.includes(from_rel) && drawn.includes(to_rel),
	);
	return { near, drawn, links, total: degrees.size };
}

function References({ list, about, isComplete, chosen, onChoose }) {
	return (
		<Panel
			name="references"
			title="References"
			note={about ? `from and to ${tableName(about)}` : `${count(list.length)}, best first`}
		>
			{list.length === 0 ? (
				<Empty>
					{isComplete ? "None is declared or was found." : "None is known so far."}
				</Empty>
			) : (
				<Table columns={["From and to", ["Orphans", "number"], ["Score", "number"]]}>
					{list.map((reference) => (
						<tr
							key={reference.id}
							class="choice"
							aria-current={reference.id === chosen}
							onClick={() => onChoose(reference.id)}
						>
							<td class="wide">
								<button type="button" class="bare">
									<Ends of={reference} />
								</button>
							</td>
							<td class={reference.orphans > 0 ? "number flawed" : "number note"}>
								{count(reference.orphans)}
							</td>
							<td class="number">
								{score(reference.score)}
								{reference.origin === "kept" && (
									<div>
										<Tag tone="good" title="Monitors keep it current">
											kept
										</Tag>
									</div>
								)}
							</td>
						</tr>
					))}
				</Table>
			)}
		</Panel>
	);
}

// Says where the references come from, and what is not known yet.
function Origins({ of: { kept, search, declared, unkept }, covered, size, onConsent }) {
	const names = covered
		.filter((table) => !unkept.includes(table))
		.map(({ rel }) => tableName(rel));
	return (
		<>
			{kept && (
				<p class="note origins" title={names.join(", ")}>
					Monitors keep the references among{" "}
					{names.length <= 6 ? names.join(", ") : counted(names.length, "table")} current.{" "}
					{unkept.length === 0 && "No table is read."}
					{search && "Those not marked “kept” are from a read of the tables."}
				</p>
			)}
			{!search && unkept.length > 0 && (
				<p class="notice">
					Finding references that are not declared{kept && " or kept"} reads{" "}
					{counted(covered.length, "table")}, about {bytes(size)}.
					<button type="button" class="primary" onClick={onConsent}>
						Read now
					</button>
				</p>
			)}
			{[declared, kept, search].map(
				(query, i) =>
					query && (
						<div key={i}>
							<Answer of={query}>{() => null}</Answer>
						</div>
					),
			)}
		</>
	);
}

function Schema({ tables, covered, monitors, schemaChoice }) {
	const size = covered.reduce((sum, table) => sum + table.bytes, 0);
	const [mayRead, setMayRead] = useState(
		isSnapshot || size <= FREE_BYTES || hasScanned("references", searchOf(covered)),
	);
	const keepers = keepersOf(monitors, tables);
	const references = useReferences(covered, { keepers, mayRead });
	const [wanted, setFocus] = useChoice("table");
	const [most, setMost] = useState(FIRST_TABLES);
	const [choice, setChoice] = useState(null);

	const rels = covered.map(({ rel }) => rel);
	const focus = rels.includes(wanted) ? wanted : null;
	const { near, drawn, links, total } = excerpt(rels, references.list, focus, most);
	const reference = near.find(({ id }) => id === choice);
	const chosen = reference || drawn.includes(choice) ? choice : null;
	const about = reference ? null : chosen;
	const toggle = (next) => setChoice(next === chosen ? null : next);

	// A table outside the chosen schemas is drawn where a key joins it, but is not read.
	function describe(rel) {
		const listed = tables.find((table) => table.rel === rel);
		const keeper = keepers.find((monitor) => monitor.rel === rel);
		return {
			rel,
			primary: references.declared.data?.primary[rel],
			isListed: Boolean(listed),
			isOutside: !rels.includes(rel),
			mayRead: Boolean(
				references.declared.data && (keeper || (mayRead && rels.includes(rel))),
			),
			changes: listed && stateOf(listed),
		};
	}
	function focusOn({ currentTarget: { value } }) {
		setFocus(value || null);
		setChoice(value);
	}
	const tools = (
		<>
			{schemaChoice}
			<select aria-label="Table" value={focus ?? ""} onChange={focusOn}>
				<option value="">All tables ({count(rels.length)})</option>
				{rels.map((rel) => (
					<option key={rel} value={rel}>
						{tableName(rel)}
					</option>
				))}
			</select>
			{references.search && <Refresh of={references.search} />}
		</>
	);
	const clear = (
		<button type="button" class="small" onClick={() => setChoice(null)}>
			Clear
		</button>
	);
	const isWaiting = [references.declared, references.kept, references.search].some(
		(query) => query && !query.data && !query.error,
	);
	return (
		<>
			<Panel
				name="tables"
				title="Tables"
				note="solid: foreign key; dashed: discovered"
				tools={tools}
				stale={references.search?.stale || references.kept?.stale}
			>
				<Origins
					of={references}
					covered={covered}
					size={size}
					onConsent={() => setMayRead(true)}
				/>
				{!isWaiting && total > drawn.length && (
					<p class="notice">
						These are the {count(drawn.length)} best connected of {count(total)} tables.
						Choose one from the menu to see it among its neighbours.
						{total <= MOST_TABLES && (
							<button
								type="button"
								class="small"
								onClick={() => setMost(MOST_TABLES)}
							>
								Draw all
							</button>
						)}
					</p>
				)}
				{drawn.length === 0 && <Empty>This role can read no table in this schema.</Empty>}
				{drawn.length > 0 && !isWaiting && (
					<Tables
						key={focus}
						tables={drawn.map(describe)}
						references={links}
						chosen={chosen}
						onChoose={toggle}
					/>
				)}
			</Panel>
			<References
				list={about ? near.filter(touches(about)) : near}
				about={about ?? focus}
				isComplete={references.isComplete}
				chosen={chosen}
				onChoose={toggle}
			/>
			{reference && <ReferenceEvidence of={reference} tools={clear} />}
			{about && <IdentifierEvidence key={about} of={describe(about)} tools={clear} />}
			{!chosen && (
				<Panel name="evidence" title="Evidence">
					<Empty>Choose a table or a reference.</Empty>
				</Panel>
			)}
		</>
	);
}

function Schemas({ tables, monitors }) {
	const [choice] = useChoice("schema");
	const hasPath = !isSnapshot && tables.some(({ on_path }) => on_path);
	const schema = choice ?? (hasPath ? "" : ALL_SCHEMAS);
	const names = [...new Set([...tables.map((table) => table.schema), schema])].filter(
		(name) => name && name !== ALL_SCHEMAS,
	);
	const covered = tables.filter((table) =>
		schema ? [ALL_SCHEMAS, table.schema].includes(schema) : table.on_path,
	);
	const schemaChoice = names.length > 1 && (
		<select
			aria-label="Schema"
			value={schema}
			onChange={(event) =>
				amendRoute({ schema: event.currentTarget.value || null, table: null })
			}
		>
			{hasPath && <option value="">The search path</option>}
			<option value={ALL_SCHEMAS}>All schemas</option>
			{names.map((name) => (
				<option key={name} value={name}>
					Schema {name}
				</option>
			))}
		</select>
	);
	return <Schema key={schema} {...{ tables, covered, monitors, schemaChoice }} />;
}

/** @param {{status: {data: any}}} props */
export function Relationships({ status }) {
	const tables = useTables();
	return (
		<Answer of={tables} empty="This role can read no table.">
			{(list) => <Schemas tables={list} monitors={status.data.monitors} />}
		</Answer>
	);
}
