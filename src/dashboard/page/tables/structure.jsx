// What tells a table's rows apart: its constraints, its identifiers and its kinds of row.

import { count, counted, percent } from "../format.js";
import {
	Answer,
	Bar,
	CopySql,
	Empty,
	Field,
	Fields,
	Panel,
	Remainder,
	Tag,
	Value,
} from "../parts.jsx";
import { TableLink } from "./catalog.jsx";

const MOST_OWN_FIELDS = 12;

/** @param {{definition: {constraints: any[], referred_by: string[]}}} props */
export function Constraints({ definition: { constraints, referred_by } }) {
	return (
		<Panel name="constraints" title="Constraints">
			{constraints.length === 0 && <Empty>None is declared.</Empty>}
			<ul class="rule-list">
				{constraints.map(({ name, definition }) => (
					<li key={name}>
						<code title={name}>{definition}</code>
					</li>
				))}
			</ul>
			{referred_by.length > 0 && (
				<p class="note remainder">
					Foreign keys refer to it from{" "}
					{referred_by.map((rel, i) => [
						i > 0 && ", ",
						<TableLink key={rel} rel={rel} />,
					])}
					.
				</p>
			)}
		</Panel>
	);
}

function Identifier({ of: { fields, features } }) {
	const { identifies, rows, duplicates, repeats, declared } = features;
	const what = identifies ? "element" : "row";
	const facts = [
		`${counted(rows, what)}${identifies ? ` of ${identifies}` : ""}`,
		duplicates > 0 ? counted(duplicates, "duplicate") : "no duplicates",
		repeats && `the repeats are ${repeats}`,
	];
	return (
		<li>
			<div>
				<Fields names={fields} />
				<p class="note">{facts.filter(Boolean).join(", ")}</p>
			</div>
			{declared ? <Tag>declared</Tag> : <Tag tone="accent">discovered</Tag>}
		</li>
	);
}

/** @param {{identifiers: any, note?: string}} props */
export function Identifiers({ identifiers, note }) {
	return (
		<Panel name="identifiers" title="Identifiers" note={note} stale={identifiers.stale}>
			<Answer of={identifiers} empty="No three fields or fewer tell the rows apart.">
				{({ page }) => (
					<ul class="rule-list">
						{page.map((each) => (
							<Identifier key={each.fields.join()} of={each} />
						))}
					</ul>
				)}
			</Answer>
		</Panel>
	);
}

function Kind({ of: kind, all, rel }) {
	const own = kind.fields.filter(
		(field) => !all.page.every(({ fields }) => fields.includes(field)),
	);
	const share = kind.rows / all.rows;
	return (
		<li>
			<div>
				<Field name={kind.field} /> <span class="note">=</span>{" "}
				<Value of={kind.value} among={all.page.map(({ value }) => value)} />{" "}
				<Bar share={share} />{" "}
				<span class="note">
					{counted(kind.rows, "row")}, {percent(share)}
				</span>
				<p class="note">
					{own.length === 0 ? "Only the fields that all kinds have" : "With "}
					<Fields names={own.slice(0, MOST_OWN_FIELDS)} />
					{own.length > MOST_OWN_FIELDS &&
						` and ${count(own.length - MOST_OWN_FIELDS)} more`}
				</p>
			</div>
			<CopySql sql={`SELECT * FROM ${rel} WHERE ${kind.filter}`}>Copy SELECT</CopySql>
		</li>
	);
}

/** @param {{kinds: any, rel: string}} props */
export function Kinds({ kinds, rel }) {
	return (
		<Panel name="kinds" title="Kinds of row" stale={kinds.stale}>
			<Answer of={kinds} empty="No field divides the rows into kinds.">
				{(all) => (
					<>
						<ul class="rule-list">
							{all.page.map((kind) => (
								<Kind key={kind.filter} of={kind} all={all} rel={rel} />
							))}
						</ul>
						<Remainder of={all} what="kinds" />
					</>
				)}
			</Answer>
		</Panel>
	);
}
