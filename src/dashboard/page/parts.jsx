// The small components that every view uses.  Whatever they are given, they show as text.

import { useEffect, useState } from "preact/hooks";
import { isSnapshot } from "./api.js";
import { count, moment, sentence, steps } from "./format.js";
import { Progress } from "./progress.jsx";
import { abridge, difference, valueText } from "./values.js";

// The lock timeout is the program's own, so the server's words would puzzle.
const hints = { "55P03": "Another session holds a lock on the table." };

/** @param {{title?: string, error: any, children?: any}} props */
export function Problem({ title, error, children }) {
	return (
		<div class={error.kind === "absent" ? "empty" : "problem"} role="alert">
			<p>
				{title && <strong>{title} </strong>}
				{sentence(error.message)} {error.detail} {error.hint ?? hints[error.code]}
			</p>
			{children}
		</div>
	);
}

export const Empty = ({ children }) => <div class="empty">{children}</div>;

/**
 * Shows a query's error, or that it is under way, or what children(data) makes of its data.
 *
 * @param {{of: any, empty?: any, children?: (data: any) => any}} props
 */
export function Answer({ of: query, empty, children }) {
	if (query.error) return <Problem error={query.error} />;
	if (query.data === undefined) return <Progress call={query.call} />;
	return (
		<>
			{query.stale && query.shelf && <Progress call={query.call} isRenewal />}
			{query.outdated && (
				<p class="notice">
					Rows have changed since this was read.
					<button type="button" class="small" onClick={query.refresh}>
						Read again
					</button>
				</p>
			)}
			{query.notices?.map(({ message, detail, hint }) => (
				<p key={message} class="notice">
					{sentence(message)} {detail} {hint}
				</p>
			))}
			{empty && (query.data.total ?? query.data.length) === 0 ? (
				<Empty>{empty}</Empty>
			) : (
				children(query.data)
			)}
		</>
	);
}

/** @param {{name: string, title: string, note?: any, tools?: any, stale?: any, children?: any}} props */
export function Panel({ name, title, note, tools, stale, children }) {
	return (
		<section class={`panel ${name}`} aria-label={title} aria-busy={Boolean(stale)}>
			<header>
				<h2>{title}</h2>
				<span class="note">{note}</span>
				{tools}
			</header>
			<div class="content">{children}</div>
		</section>
	);
}

// For a query that reads a table, and so does not repeat by itself.
export function Refresh({ of: query }) {
	if (isSnapshot || !query.at) return null;
	return (
		<>
			<span class="read-at">read at {moment(query.at)}</span>
			<button type="button" onClick={query.refresh} disabled={query.stale}>
				Refresh
			</button>
		</>
	);
}

// Asks before a long read of a table.
export function Consent({ onGiven, children }) {
	return (
		<Empty>
			<p>{children}</p>
			<button type="button" class="primary" onClick={onGiven}>
				Read now
			</button>
		</Empty>
	);
}

// Where there is too little room, the path gives way before the last step does.
export function Field({ name, after = null }) {
	const all = steps(name);
	const last = all.at(-1);
	return (
		<span class="field" title={name}>
			{last !== name && (
				<span class="path">
					<bdi>
						<span class="column">{all[0]}.</span>
						{name.slice(all[0].length + 1, -last.length)}
					</bdi>
				</span>
			)}
			<span class="leaf">
				<bdi>{last}</bdi>
				{after}
			</span>
		</span>
	);
}

export function Fields({ names }) {
	return names.map((name, i) => [
		i > 0 && " ",
		<Field key={name} name={name} after={i + 1 < names.length && ","} />,
	]);
}

export function Dependency({ lhs, rhs }) {
	return (
		<span class="dependency">
			<Fields names={lhs} />
			{lhs.length > 0 && <span class="arrow"> → </span>}
			<Field name={rhs} />
			{lhs.length === 0 && <span class="note"> is constant</span>}
		</span>
	);
}

const UNBROKEN_LETTERS = 20;
const VALUE_LETTERS = 48;

/**
 * A long value is cut where it agrees with those that it stands among, and a click opens it.  Among
 * a few, what sets it apart is marked.  See valueText() for "written".
 * @param {{of: unknown, among?: unknown[], written?: boolean}} props
 */
export function Value({ of: value, among = [], written = false }) {
	const [isOpen, setOpen] = useState(false);
	const whole = valueText(value, written);
	const isLong = whole.length > VALUE_LETTERS;
	const isMarked = among.length <= 4;
	const others = isLong || isMarked ? among.map((each) => valueText(each, written)) : [];
	const cut = (text) => (isOpen ? text : abridge(text, others, VALUE_LETTERS));
	const parts = isMarked && difference(cut(whole), others.map(cut));
	const shown = (
		<bdi
			class={`value ${value == null ? "null" : whole.length <= UNBROKEN_LETTERS ? "short" : ""}`}
		>
			{parts ? [parts[0], <mark key="mark">{parts[1]}</mark>, parts[2]] : cut(whole)}
		</bdi>
	);
	if (!isLong) return shown;
	return (
		<button
			type="button"
			class="bare long-value"
			title={isOpen ? undefined : whole}
			aria-expanded={isOpen}
			onClick={() => setOpen(!isOpen)}
		>
			{shown}
		</button>
	);
}

/** @param {{of: Record<string, unknown>, among?: Record<string, unknown>[]}} props */
export function RowKey({ of: key, among = [] }) {
	return Object.entries(key).map(([name, value], i) => (
		<span key={name} class="row-key">
			{i > 0 && ", "}
			<span class="note">{name}</span>{" "}
			<Value of={value} among={among.map((other) => other[name])} />
		</span>
	));
}

/** @param {{tone?: string, title?: string, children: any}} props */
export const Tag = ({ tone = "plain", title, children }) => (
	<span class={`tag ${tone}`} title={title}>
		{children}
	</span>
);

export function Bar({ share, colour = "var(--accent)" }) {
	return (
		<span class="bar">
			<span style={{ width: `${100 * Math.max(0, share)}%`, background: colour }} />
		</span>
	);
}

// A page that is not on localhost or https has no navigator.clipboard.
async function copy(text) {
	try {
		await navigator.clipboard.writeText(text);
		return true;
	} catch {
		const fill = (event) => {
			event.clipboardData.setData("text/plain", text);
			event.preventDefault();
		};
		document.addEventListener("copy", fill, { once: true });
		return document.execCommand("copy");
	}
}

export function CopySql({ sql, children }) {
	const [outcome, setOutcome] = useState(null);
	useEffect(() => {
		const timer = setTimeout(() => setOutcome(null), 2000);
		return () => clearTimeout(timer);
	}, [outcome]);
	if (sql === null) return null;
	const text = `${sql.replace(/;\s*$/, "")};`;
	const onClick = async () => setOutcome((await copy(text)) ? "Copied" : "Could not copy");
	return (
		<button type="button" class="small" title={text} onClick={onClick}>
			{outcome ?? children}
		</button>
	);
}

// A column is a heading, or a heading and its class and explanation.
export function Table({ columns, children }) {
	return (
		<table>
			<thead>
				<tr>
					{columns.map((column) => {
						const [heading, kind, title] = Array.isArray(column) ? column : [column];
						return (
							<th key={heading} class={kind} title={title}>
								{heading}
							</th>
						);
					})}
				</tr>
			</thead>
			<tbody>{children}</tbody>
		</table>
	);
}

export function Search({ label, placeholder = label, value, onChange }) {
	return (
		<input
			type="search"
			aria-label={label}
			placeholder={placeholder}
			value={value}
			onInput={(event) => onChange(event.currentTarget.value)}
		/>
	);
}

// Says so when a list is cut short.
export function Remainder({ of: { total, page }, what }) {
	if (total <= page.length) return null;
	return (
		<p class="note remainder">
			These are {count(page.length)} of {count(total)} {what}.
		</p>
	);
}
