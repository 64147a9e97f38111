// A profile of each column of a table, and of each path in its documents.

import { useState } from "preact/hooks";
import { count, counted, percent, steps } from "../format.js";
import { Answer, Bar, Empty, Field, Panel, Refresh, Search, Table, Tag, Value } from "../parts.jsx";
import { matches } from "./catalog.jsx";

const FIRST_FIELDS = 50;

// A value that has this share of a field is worth naming beside its range.
const NOTABLE = 0.1;

const columns = [
	"Field",
	"Type",
	["Filled", "number", "The share of rows that have a value"],
	["Distinct", "number"],
	"Values",
];

/**
 * The column that a field is, or is in.  A name that is not a plain word is written as a JSON string.
 * @param {string} field
 * @returns {string}
 */
export function holderOf(field) {
	const first = steps(field)[0].replace(/(\[\*\])+$/, "");
	return first.startsWith('"') ? JSON.parse(first) : first;
}

/** @type {(field: string) => string | undefined} A path is no column. */
const columnOf = (field) =>
	steps(field).length > 1 || field.endsWith("[*]") ? undefined : holderOf(field);

function Counts({ of: top }) {
	const among = top.map(({ value }) => value);
	return top.map((each, i) => (
		<span key={i} class="tally common">
			<Value of={each.value} among={among} />{" "}
			<span class="note">
				×{count(each.count)}
				{among.indexOf(each.value) < i && ", differs after the cut"}
			</span>
		</span>
	));
}

// A few values are all listed, since the rarest is the likeliest mistake.  Of many, the range says more.
function Values({ of: field }) {
	const { minimum, maximum, pattern, types, distinct_values: distinct } = field;
	const [isOpen, setOpen] = useState(false);
	const top = field.top_values ?? [];
	const isListed = distinct <= top.length;
	const all = Object.entries(types ?? {}).reduce(
		(sum, [type, n]) => sum + (type === "null" ? 0 : n),
		0,
	);
	const notable = top.filter((each) => each.count > 1 && each.count >= NOTABLE * all).slice(0, 3);
	const shown = isOpen || isListed ? top : notable;
	return (
		<>
			{minimum !== null && !isListed && (
				<span class="range">
					<Value of={minimum} written /> <span class="note">to</span>{" "}
					<Value of={maximum} written />
				</span>
			)}
			<Counts of={shown} />
			{shown.length < top.length && (top[0].count > 1 || minimum === null) && (
				<button type="button" class="bare more" onClick={() => setOpen(true)}>
					{top[0].count > 1 ? "commonest" : "examples"}
				</button>
			)}
			{pattern && !isListed && (
				<div class="note">
					like <code>{pattern}</code>
				</div>
			)}
		</>
	);
}

function Type({ of: { type, types, hidden_type, format, placeholders, misfits }, column }) {
	const others = Object.keys(types ?? {}).filter((name) => name !== type && name !== "null");
	return (
		<>
			{column?.type ?? type}{" "}
			<span class="note">
				{column?.not_null && "not null"}
				{!column && others.length > 0 && `or ${others.join(", ")}`}
			</span>
			{(hidden_type || format) && (
				<div class="note">
					{[hidden_type && `reads as ${hidden_type}`, format !== "plain" && format]
						.filter(Boolean)
						.join(", ")}
				</div>
			)}
			<div>
				{placeholders > 0 && (
					<Tag tone="warning" title="Values such as N/A, which stand for none">
						{counted(placeholders, "placeholder")}
					</Tag>
				)}{" "}
				{misfits > 0 && (
					<Tag tone="warning" title="Values that cannot be read as this type">
						{counted(misfits, "misfit")}
					</Tag>
				)}
			</div>
		</>
	);
}

// A column of documents is profiled by its paths, which would leave its type and comment no place.
function DocumentRow({ column }) {
	if (!column) return null;
	return (
		<tr>
			<td>
				<code>{column.name}</code>
				{column.comment && <p class="note">{column.comment}</p>}
			</td>
			<td colSpan={columns.length - 1}>{column.type}</td>
		</tr>
	);
}

/** @param {{fields: any[], declared?: any[]}} props Rows of cod3_schema, and the catalog's columns. */
export function FieldTable({ fields, declared = [] }) {
	const byName = new Map(declared.map((column) => [column.name, column]));
	return (
		<div class="field-table">
			<Table columns={columns}>
				{fields.map((field, i) => {
					const column = byName.get(columnOf(field.field));
					const holder = holderOf(field.field);
					const isFirstPath =
						!column && (i === 0 || holderOf(fields[i - 1].field) !== holder);
					return [
						isFirstPath && <DocumentRow key={holder} column={byName.get(holder)} />,
						<tr key={field.field}>
							<td>
								<Field name={field.field} />
								{column?.comment && <p class="note">{column.comment}</p>}
							</td>
							<td>
								<Type of={field} column={column} />
							</td>
							<td class="number" data-label="filled">
								<Bar share={field.support} /> <span>{percent(field.support)}</span>
							</td>
							<td class="number" data-label="distinct">
								{count(field.distinct_values)}
							</td>
							<td>
								<Values of={field} />
							</td>
						</tr>,
					];
				})}
			</Table>
		</div>
	);
}

/** @param {{profile: any, declared: any[], note?: string}} props */
export function Columns({ profile, declared, note }) {
	const [words, setWords] = useState("");
	const [most, setMost] = useState(FIRST_FIELDS);
	const tools = (
		<>
			{profile.data?.total > 15 && (
				<Search label="Search fields" value={words} onChange={setWords} />
			)}
			<Refresh of={profile} />
		</>
	);
	function draw({ page }) {
		const found = page.filter(({ field }) => matches(words, [field]));
		return (
			<>
				<FieldTable fields={found.slice(0, most)} declared={declared} />
				{found.length === 0 && <Empty>No field has that name.</Empty>}
				{found.length > most && (
					<button type="button" class="bare more" onClick={() => setMost(Infinity)}>
						Show all {count(found.length)} fields
					</button>
				)}
			</>
		);
	}
	return (
		<Panel name="columns" title="Fields" note={note} tools={tools} stale={profile.stale}>
			<Answer of={profile} empty="It has no fields.">
				{draw}
			</Answer>
		</Panel>
	);
}

/** @param {{declared: any[], children: any}} props What the catalog says, where no row is read. */
export function DeclaredColumns({ declared, children }) {
	return (
		<Panel name="columns" title="Fields" note="as declared">
			{children}
			<ColumnTable declared={declared} />
		</Panel>
	);
}

/** @param {{declared: any[]}} props */
export function ColumnTable({ declared }) {
	return (
		<Table columns={["Column", "Type", "Comment"]}>
			{declared.map(({ name, type, not_null, comment }) => (
				<tr key={name}>
					<td>
						<code>{name}</code>
					</td>
					<td>
						{type} <span class="note">{not_null && "not null"}</span>
					</td>
					<td class="note">{comment}</td>
				</tr>
			))}
		</Table>
	);
}
