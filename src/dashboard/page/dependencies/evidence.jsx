// The rows that break a rule.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { sentence } from "../format.js";
import { useQuery } from "../hooks.js";
import { stringify } from "../json.js";
import { Field, RowKey, Table, Value } from "../parts.jsx";

/** Opening a view does not read more rows than this unasked. */
export const FREE_ROWS = 200000;

/**
 * A stored rule begins with its kind, unless it is a dependency.
 * @param {string} rule
 * @returns {string}
 */
export const kindOf = (rule) =>
	rule === "schema" ? rule : (/^([a-z_ ]+?) ?\(/.exec(rule)?.[1] ?? "dependency");

const cell = (row, field) => (Object.hasOwn(row, field) ? row[field] : null);

/**
 * Two rows side by side.  Their key heads them, "first" comes next, and "culprit" is marked.
 * @param {{rows: object[], headings?: any[], keyFields?: string[], first?: string[], culprit?: string}} props
 */
export function RowPair({ rows, headings, keyFields, first = [], culprit }) {
	const fields = new Set([...first, ...rows.flatMap(Object.keys)]);
	const keys = keyFields?.every((field) => fields.has(field))
		? rows.map((row) => Object.fromEntries(keyFields.map((field) => [field, cell(row, field)])))
		: undefined;
	const named = keys?.map((key, i) => <RowKey key={i} of={key} among={keys} />);
	const classOf = (field) =>
		field === culprit ? "culprit" : first.includes(field) ? "agreed" : "";
	return (
		<div class="row-pair">
			<Table columns={["Field", ...(headings ?? named ?? ["One row", "The other"])]}>
				{[...fields].map((field) => (
					<tr key={field} class={classOf(field)}>
						<td>
							<Field name={field} />
						</td>
						{rows.map((row, i) => (
							<td key={i}>
								<Value
									of={cell(row, field)}
									among={rows.map((each) => cell(each, field))}
								/>
							</td>
						))}
					</tr>
				))}
			</Table>
		</div>
	);
}

// The two rows of a watch agree on its left side, and differ on its right if it has one.
function sidesOf([one, other]) {
	const differs = (field) => stringify(one[field]) !== stringify(cell(other, field));
	const fields = Object.keys(one);
	const unequal = fields.filter(differs);
	return {
		first: fields.filter((field) => !differs(field)),
		culprit: unequal.length === 1 ? unequal[0] : undefined,
	};
}

// Two duplicates have the same values, and so the second takes the second row that has them.
function keysOf(rows, found) {
	const [one, other] = rows.map(stringify);
	return [one, other].map((values, i) => {
		const match = found?.find((each) => stringify(each.values) === values);
		return match?.keys[one === other ? i : 0];
	});
}

// A monitor counts values and keeps no row's key, so that is looked up in the table.
function Conflict({ of: { rel, name, evidence, filter = null }, monitor }) {
	const isPart = Boolean(monitor.settings.filter || monitor.settings.window_by);
	const isSmall = !isPart && monitor.rows != null && monitor.rows <= FREE_ROWS;
	const [asked, setAsked] = useState(isSnapshot || isSmall);

	// Another row can take the place of one with the same values, and leave the evidence as it was.
	const needs = isSmall
		? { revision: monitor.changes, every: 3000 }
		: { scan: true, revision: evidence, changes: monitor.changes };
	const found = useQuery("conflict_keys", { rel, watch: name }, { enabled: asked, ...needs });
	const keys = keysOf(evidence, asked ? found.data : undefined);
	const headings = keys.every(Boolean)
		? keys.map((key, i) => <RowKey key={i} of={key} among={keys} />)
		: undefined;
	return (
		<>
			<RowPair rows={evidence} headings={headings} {...sidesOf(evidence)} />
			{!asked && (
				<p>
					<button type="button" class="small" onClick={() => setAsked(true)}>
						Search the table for these rows
					</button>
				</p>
			)}
			{found.error && (
				<p class="note">The rows' keys are not known. {sentence(found.error.message)}</p>
			)}
			{asked && found.data && !found.stale && !headings && (
				<p class="note">The rows' keys were not found.</p>
			)}
			{asked && !isSmall && (found.outdated || found.error) && !isSnapshot && (
				<p class="note">
					{found.outdated && "Rows have changed since the search. "}
					<button type="button" class="small" onClick={found.reread}>
						Search again
					</button>
				</p>
			)}
			{headings && (filter || isPart) && (
				<p class="note">
					The keys are of rows with these values, which may lie outside the filter or
					window.
				</p>
			)}
		</>
	);
}

function SchemaChanges({ of: changes }) {
	return (
		<div>
			{changes.map(({ field, type, change }) => (
				<span key={`${field} ${type}`} class="tally">
					<Field name={field} />{" "}
					<span class="note">{change ? `${type}, ${change}` : type}</span>
				</span>
			))}
		</div>
	);
}

// A value that is too long to show is absent from its row.
function Rows({ of: rows }) {
	const fields = [...new Set(rows.flatMap(Object.keys))];
	return (
		<Table columns={fields.map((name) => <Field key={name} name={name} />)}>
			{rows.map((row, i) => (
				<tr key={i}>
					{fields.map((field) => (
						<td key={field}>
							{Object.hasOwn(row, field) && (
								<Value
									of={row[field]}
									among={rows.map((each) => cell(each, field))}
								/>
							)}
						</td>
					))}
				</tr>
			))}
		</Table>
	);
}

/**
 * The evidence of a watch or an incident.  Given its monitor, it names two conflicting rows by their keys.
 * @param {{of: {rel: string, name: string, rule: string, evidence: any, filter?: string}, monitor?: any}} props
 */
export function Evidence({ of: watch, monitor }) {
	const { rule, evidence } = watch;
	const kind = kindOf(rule);
	if (!evidence || kind === "row_count") return null;
	if (kind === "schema") return <SchemaChanges of={evidence} />;
	if (kind !== "dependency" && kind !== "unique") return <Rows of={evidence} />;
	if (!monitor) return <RowPair rows={evidence} {...sidesOf(evidence)} />;
	return <Conflict key={stringify(evidence)} of={watch} monitor={monitor} />;
}
