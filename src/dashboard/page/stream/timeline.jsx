// The rows of each pane.  A click goes back to the slide that ended with a pane, and another returns.

import { isSnapshot } from "../api.js";
import { axis, Chart, tooltip } from "../chart.jsx";
import { count, counted, dateTime, moment } from "../format.js";
import { useColours } from "../hooks.js";
import { Answer, Panel, Tag } from "../parts.jsx";

// Seconds are left out where panes have none, and the time of day where they are whole days.
function tickFormat({ pane_start: start, pane_end: end }) {
	const seconds = (Date.parse(end) - Date.parse(start)) / 1000;
	if (seconds % 86400 === 0) return (time) => dateTime(time).slice(0, 10);
	return (time) => (seconds % 60 === 0 ? moment(time).slice(0, -3) : moment(time));
}

function Bars({ panes, first, last, tone, onPane }) {
	const colour = useColours();
	const describe = ([{ dataIndex: i }]) =>
		`${dateTime(panes[i].pane_start)}: ${counted(panes[i].rows, "row")}`;
	const option = {
		grid: { left: 56, right: 8, top: 6, bottom: 20, outerBoundsMode: "none" },
		tooltip: tooltip(colour, "axis", describe),
		xAxis: axis(colour, {
			type: "category",
			data: panes.map((pane) => pane.pane_start),
			axisLabel: {
				formatter: tickFormat(panes[0]),
				alignMinLabel: panes.length > 20 ? "left" : undefined,
			},
		}),
		yAxis: axis(colour, { type: "value", splitNumber: 2, minInterval: 1 }),
		series: {
			type: "bar",
			barCategoryGap: "12%",
			emphasis: { disabled: true },
			data: panes.map(({ rows }, i) => ({
				value: rows,
				itemStyle: { color: colour(i >= first && i <= last ? tone : "dormant") },
			})),
		},
	};
	return <Chart label="Rows in each pane" option={option} onColumn={onPane} />;
}

export function Timeline({ panes: query, slide, onSlide }) {
	const panes = query.data ?? [];
	const present = panes.findLastIndex((pane) => pane.in_window);
	const last = slide ? panes.findIndex((pane) => pane.pane_start === slide) : present;
	const first = Math.max(0, last + 1 - panes.filter((pane) => pane.in_window).length);
	const shown = panes.slice(first, last + 1);
	const rows = shown.reduce((sum, pane) => sum + pane.rows, 0);
	const goTo = (i) => onSlide(i >= present ? null : panes[i].pane_start);

	const step = (label, sign, target) => (
		<button
			type="button"
			class="small"
			aria-label={label}
			title={label}
			disabled={target < 0 || target > present}
			onClick={() => goTo(target)}
		>
			{sign}
		</button>
	);
	const tools = (
		<>
			{slide ? (
				<Tag tone="warning">as of {moment(panes[last]?.pane_end ?? slide)}</Tag>
			) : (
				<Tag tone="good">{isSnapshot ? "latest" : "live"}</Tag>
			)}
			{step("Previous slide", "‹", last - 1)}
			{step("Next slide", "›", last + 1)}
			<button type="button" class="small" disabled={!slide} onClick={() => onSlide(null)}>
				Back to {isSnapshot ? "latest" : "live"}
			</button>
		</>
	);
	const note =
		shown.length > 0 &&
		`${count(rows)} rows from ${moment(shown[0].pane_start)} to ${moment(shown.at(-1).pane_end)}; ${slide ? "click it again to return" : "click a pane to go back"}`;

	return (
		<Panel name="timeline" title="Rows a pane" note={note} tools={tools}>
			<Answer of={query} empty="No row has arrived yet.">
				{() => (
					<Bars
						panes={panes}
						first={first}
						last={last}
						tone={slide ? "past" : "accent"}
						onPane={(i) => goTo(i === last ? present : i)}
					/>
				)}
			</Answer>
		</Panel>
	);
}
