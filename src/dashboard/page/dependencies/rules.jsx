// The rules that matter most, the rows that break one, and the repairs that cod3 suggests.

import { useEffect, useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { count, counted, percent, score } from "../format.js";
import { hasScanned, useQuery } from "../hooks.js";
import {
	Answer,
	Bar,
	Consent,
	CopySql,
	Dependency,
	Empty,
	Field,
	Panel,
	Refresh,
	Remainder,
	Table,
	Value,
} from "../parts.jsx";
import { FREE_ROWS, kindOf } from "./evidence.jsx";
import { Repairs } from "./repairs.jsx";

// The exceptions to a rule that scores less are not worth showing unasked.
const LIKELY = 0.2;

const ruleColumns = [
	"Rule",
	["Exceptions", "number", "The share of rows to remove for the rule to hold"],
	["Support", "number", "The share of rows that share their left side with another"],
	["Score", "number"],
];

function RuleTable({ rules, chosen, onChoose }) {
	return (
		<Table columns={ruleColumns}>
			{rules.map((each) => (
				<tr
					key={each.rule}
					class="choice"
					aria-current={each.rule === chosen}
					onClick={() => onChoose({ rule: each.rule })}
				>
					<td class="wide">
						<button type="button" class="bare">
							<Dependency lhs={each.lhs} rhs={each.rhs} />
						</button>
					</td>
					<td class={each.error > 0 ? "number flawed" : "number note"}>
						{each.error > 0 ? percent(each.error) : "none"}
					</td>
					<td class="number">{percent(each.support)}</td>
					<td class="number">
						<Bar share={each.score} /> {score(each.score)}
					</td>
				</tr>
			))}
		</Table>
	);
}

// The values that a group has on the right, commonest first.  The key "null" is a NULL.
function Tallies({ of: tallies }) {
	const pairs = Object.entries(tallies ?? {}).map(([key, rows]) => [
		key === "null" ? null : key,
		rows,
	]);
	const shown = pairs.sort((a, b) => b[1] - a[1]).slice(0, 4);
	const values = shown.map(([value]) => value);
	return (
		<>
			{shown.map(([value, rows], i) => (
				<span key={i} class={rows < shown[0][1] ? "tally flawed" : "tally"}>
					<Value of={value} among={values} written />{" "}
					<span class="note">×{count(rows)}</span>
				</span>
			))}
			{pairs.length > shown.length && (
				<span class="note">and {count(pairs.length - shown.length)} more</span>
			)}
		</>
	);
}

function Groups({ of: groups }) {
	const fields = Object.keys(groups.page[0].lhs_values ?? {});
	const headings = fields.map((name) => <Field key={name} name={name} />);
	return (
		<>
			<Table
				columns={[
					...headings,
					groups.page[0].rhs_counts ? "Conflicting values" : " ",
					["Rows", "number"],
					"",
				]}
			>
				{groups.page.map((group, i) => (
					<tr key={group.query ?? i}>
						{fields.map((field) => (
							<td key={field}>
								<Value
									of={group.lhs_values[field]}
									among={groups.page.map((each) => each.lhs_values[field])}
								/>
							</td>
						))}
						<td class="wide">
							<Tallies of={group.rhs_counts} />
						</td>
						<td class="number">{count(group.rows)}</td>
						<td class="number">
							<CopySql sql={group.query}>Copy SELECT</CopySql>
						</td>
					</tr>
				))}
			</Table>
			<Remainder of={groups} what="groups" />
		</>
	);
}

// Violations are among the rows that both the monitor and the watch let through.
function Scope({ monitor, watch }) {
	const filters = [monitor.settings.filter, watch?.filter].filter(Boolean);
	if (filters.length === 0) return null;
	return (
		<p class="note scope">
			Only rows where{" "}
			{filters.map((filter, i) => [i > 0 && " and where ", <code key={i}>{filter}</code>])}
		</p>
	);
}

// "chosen" is a rule with the name and nulls of its watch, or null for the best one with exceptions.
export function Rules({ subject, monitor, watches, chosen, onChoose }) {
	const [asked, setAsked] = useState(isSnapshot || hasScanned("rules", subject));
	const enabled =
		asked ||
		(monitor.state !== "building" && monitor.rows != null && monitor.rows <= FREE_ROWS);
	const [forAll, setForAll] = useState(true);
	const rules = useQuery("rules", subject, { scan: true, enabled });
	const flawed = rules.data?.page.find((each) => each.error > 0 && each.score >= LIKELY);
	const rule = chosen ?? (flawed && { rule: flawed.rule });
	const isExact =
		!rule?.watch &&
		!rules.outdated &&
		rules.data?.page.some((each) => each.rule === rule?.rule && each.error === 0);
	const violations = useQuery(
		"violations",
		{ ...subject, ...rule },
		{
			scan: true,
			enabled: Boolean(rule) && !isExact,
			revision: rule?.watch && monitor.verdicts_at,
		},
	);
	// To press a watch's button is to ask what breaks it now.
	useEffect(() => {
		if (chosen?.watch && violations.at) violations.reread();
	}, [chosen]);
	const canRepair = Boolean(rule) && kindOf(rule.rule) === "dependency";
	const narrowed = canRepair && !forAll;
	const repairs = useQuery(
		"repairs",
		{ ...subject, ...(narrowed && rule) },
		{ scan: true, enabled: enabled || narrowed },
	);

	return (
		<>
			<Panel
				name="rules"
				title="Ranked rules"
				note={
					rules.data?.max_lhs === 1
						? "with one field on the left"
						: "choose one to see what breaks it"
				}
				stale={rules.stale}
				tools={<Refresh of={rules} />}
			>
				{enabled || rules.data ? (
					<Answer of={rules} empty="No rule stands out from chance in these rows.">
						{(list) => (
							<RuleTable rules={list.page} chosen={rule?.rule} onChoose={onChoose} />
						)}
					</Answer>
				) : (
					<Consent onGiven={() => setAsked(true)}>
						Ranking rules reads{" "}
						{monitor.state === "live"
							? `all ${counted(monitor.rows, "row")}`
							: "the table"}
						.
					</Consent>
				)}
			</Panel>
			<Panel
				name="violations"
				title="Violations"
				note={rule && <code>{rule.rule}</code>}
				stale={rule && !isExact && violations.stale}
				tools={!rules.at && <Refresh of={violations} />}
			>
				{rule && (
					<Scope
						monitor={monitor}
						watch={watches.data?.find(({ name }) => name === rule.watch)}
					/>
				)}
				{rule && !isExact ? (
					<Answer of={violations} empty="No row breaks this rule.">
						{(groups) => <Groups of={groups} />}
					</Answer>
				) : (
					<Empty>
						{rule
							? "No row breaks this rule."
							: rules.data
								? "No likely rule has exceptions."
								: "No rule is chosen."}
					</Empty>
				)}
			</Panel>
			<Panel
				name="repairs"
				title="Suggested repairs"
				note="nothing changes until you run them"
				stale={repairs.stale}
				tools={
					<select
						aria-label="Rules to repair by"
						disabled={!canRepair}
						onChange={(event) => setForAll(event.currentTarget.selectedIndex === 0)}
					>
						<option selected={!narrowed}>By all rules</option>
						<option selected={narrowed}>By the chosen rule</option>
					</select>
				}
			>
				{enabled || narrowed || repairs.data ? (
					<Answer of={repairs} empty="No repair is sure enough to suggest.">
						{(list) => <Repairs of={list} />}
					</Answer>
				) : (
					<Empty>The table has not been read.</Empty>
				)}
			</Panel>
		</>
	);
}
