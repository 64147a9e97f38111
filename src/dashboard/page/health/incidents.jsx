// What is wrong now, and what was: incidents with their evidence, history and acknowledgement.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { Evidence } from "../dependencies/evidence.jsx";
import { blamesRows } from "../dependencies/watches.jsx";
import { Fold } from "../fold.jsx";
import { counted, duration, moment, monitorName, percent, sentence, tableName } from "../format.js";
import { linkTo, useChange } from "../hooks.js";
import { State } from "../monitors.jsx";
import { Answer, Panel, Problem, Remainder, Tag } from "../parts.jsx";
import { TableLink } from "../tables/catalog.jsx";
import { useClosedIncidents } from "./queries.js";
import { Rule, Verdict } from "./rules.jsx";

// Each open one asks for its history, so only the first few are open unasked.
const UNFOLDED = 3;

const lasted = (from, to) => duration((Date.parse(to) - Date.parse(from)) / 1000);

function Acknowledgement({ of: incident, isStandby = false, onDone = () => {} }) {
	const { rel, name, opened_at, acknowledged_by, note } = incident;
	const [text, setText] = useState("");
	const change = useChange(onDone);
	if (acknowledged_by)
		return (
			<p class="acknowledged">
				Acknowledged by <strong>{acknowledged_by}</strong>
				{note && ": "}
				{note && <bdi>{note}</bdi>}
			</p>
		);
	if (isSnapshot) return null;
	if (!incident.may_acknowledge)
		return (
			<p class="note">
				The table's owner can acknowledge this{isStandby && " on the primary"}.
			</p>
		);

	function submit(event) {
		event.preventDefault();
		change.send("acknowledge", { rel, name, opened_at, note: text });
	}
	return (
		<>
			<form class="acknowledge" onSubmit={submit}>
				<input
					aria-label="Note"
					placeholder="A note for the others"
					value={text}
					onInput={(event) => setText(event.currentTarget.value)}
				/>
				<button type="submit" title="Stops the alerts as it worsens. It stays open.">
					Acknowledge
				</button>
			</form>
			{change.error && <Problem error={change.error} />}
		</>
	);
}

function Closed({ of: incident, named }) {
	const { rel, name, opened_at, closed_at, worst_error } = incident;
	const facts = [`for ${lasted(opened_at, closed_at)}`];
	if (worst_error > 0) facts.push(`${percent(worst_error)} of rows at worst`);
	const summary = (
		<span>
			<time>{moment(opened_at)}</time>{" "}
			{named && <strong>{`${tableName(rel)}: ${name} `}</strong>}
			<span class="note">{facts.join(", ")}</span>
		</span>
	);
	return (
		<Fold summary={summary}>
			<Rule of={incident} />
			<Evidence of={incident} />
			{incident.acknowledged_by && <Acknowledgement of={incident} />}
		</Fold>
	);
}

function ClosedList({ of: incidents, named = false }) {
	return (
		<>
			{incidents.page.map((each) => (
				<Closed
					key={`${each.rel} ${each.name} ${each.opened_at}`}
					of={each}
					named={named}
				/>
			))}
			<Remainder of={incidents} what="closed incidents" />
		</>
	);
}

function Earlier({ of: { rel, name, opened_at } }) {
	const incidents = useClosedIncidents({ rel, name }, { revision: opened_at });
	return (
		<Answer of={incidents}>
			{(data) =>
				data.total === 0 ? (
					<p class="note">No earlier incident of this rule is recorded.</p>
				) : (
					<div class="earlier">
						<h3>{counted(data.total, "earlier incident")}</h3>
						<ClosedList of={data} />
					</div>
				)
			}
		</Answer>
	);
}

function Incident({ of: incident, status, open, onChange }) {
	const { rel, name, holds, reason, opened_at, worst_error, error } = incident;
	const monitor = status.monitors.find(
		(each) => each.rel === rel && each.monitor === incident.monitor,
	);
	const summary = (
		<>
			<span>
				<strong>
					{tableName(rel)}: {name}
				</strong>{" "}
				<span class="note">
					{opened_at &&
						`since ${moment(opened_at)}, for ${lasted(opened_at, status.now)}`}
				</span>
			</span>
			<span class="tags">
				{incident.acknowledged_by && <Tag>acknowledged</Tag>}{" "}
				{incident.severity === "warning" && <Tag>warning only</Tag>}{" "}
				<Verdict of={incident} />
			</span>
		</>
	);
	return (
		<Fold summary={summary} open={open}>
			<Rule of={incident} />
			<p>
				{reason && sentence(reason)}{" "}
				{worst_error > (error ?? 0) && `At worst it was ${percent(worst_error)} of rows.`}{" "}
				{holds === null && incident.evidence && "This is the last evidence:"}
			</p>
			<Evidence of={incident} monitor={holds === false && monitor} />
			<p class="buttons">
				<TableLink rel={rel}>About the table</TableLink>
				{holds === false && blamesRows(incident.rule) && (
					<a
						href={`${linkTo("dependencies", incident)}&${new URLSearchParams({ watch: name })}`}
					>
						All violations
					</a>
				)}
			</p>
			{opened_at && (
				<Acknowledgement of={incident} isStandby={status.standby} onDone={onChange} />
			)}
			<Earlier of={incident} />
		</Fold>
	);
}

/**
 * Watches that do not hold, with or without an incident.
 * @param {{title: string, page: any[], total: number, status: any, unfolded?: boolean,
 *   onChange: () => void}} props
 */
export function Problems({ title, page, total, status, unfolded, onChange }) {
	if (total === 0) return null;
	return (
		<Panel name="incidents" title={title}>
			{page.map((each, i) => (
				<Incident
					key={`${each.rel} ${each.name} ${each.opened_at}`}
					of={each}
					status={status}
					open={unfolded && i < UNFOLDED}
					onChange={onChange}
				/>
			))}
			<Remainder of={{ total, page }} what="rules; each table lists all of its own" />
		</Panel>
	);
}

const MOST_LAGGARDS = 10;

/** @param {{of: any[]}} props The monitors that are not live, or are behind. */
export function Laggards({ of: monitors }) {
	if (monitors.length === 0) return null;
	const page = monitors.slice(0, MOST_LAGGARDS);
	return (
		<Panel
			name="laggards"
			title="Monitors that are not current"
			tools={<a href={linkTo("monitors")}>All monitors</a>}
		>
			<ul class="rule-list">
				{page.map((each) => (
					<li key={`${each.rel} ${each.monitor}`}>
						<div>
							<strong>{monitorName(each)}</strong>
							{each.last_error && <p class="note">{sentence(each.last_error)}</p>}
						</div>
						<State of={each} />
					</li>
				))}
			</ul>
			<Remainder of={{ total: monitors.length, page }} what="monitors" />
		</Panel>
	);
}

export function History() {
	const incidents = useClosedIncidents({}, { every: 3000 });
	return (
		<Panel name="history" title="Closed incidents" note="the latest first">
			<Answer of={incidents} empty="None is recorded.">
				{(data) => <ClosedList of={data} named />}
			</Answer>
		</Panel>
	);
}
