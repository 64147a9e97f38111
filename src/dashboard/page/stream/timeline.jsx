// The rows of each pane.  A click goes back to the slide that ended with a pane, and another returns.

import { isSnapshot } from "../api.js";
import { axis, Chart, tooltip } from "../chart.jsx";
import { counted, dateTime, moment } from "../format.js";
import { useColours } from "../hooks.js";
import { Answer, Panel, Tag } from "../parts.jsx";

// A longer gap is drawn as this many empty panes.
const MOST_BLANKS = 5;

// Panes in order, with times as numbers and the slide that each ended, if that was recorded.
function joinPanes(panes, slides) {
	const byStart = new Map();
	for (const each of [...slides, ...panes]) {
		const [start, end] = [each.pane_start, each.pane_end].map(Date.parse);
		const slide = each.window_start ? each : byStart.get(start)?.slide;
		byStart.set(start, { start, end, rows: each.rows, isCurrent: each.in_window, slide });
	}
	const known = [...byStart.values()].sort((a, b) => a.start - b.start);
	return known.flatMap((pane, i) => {
		const length = pane.end - pane.start;
		const missing =
			i + 1 < known.length ? Math.floor((known[i + 1].start - pane.end) / length) : 0;
		const blank = (_, n) => ({
			start: pane.end + n * length,
			end: pane.end + (n + 1) * length,
		});
		return [pane, ...Array.from({ length: Math.min(missing, MOST_BLANKS) }, blank)];
	});
}

// Seconds are left out where panes have none, and the time of day where they are whole days.
function tickText({ start, end }) {
	if ((end - start) % 86400000 === 0) return dateTime(start).slice(0, 10);
	return (end - start) % 60000 === 0 ? moment(start).slice(0, -3) : moment(start);
}

function Bars({ panes, isShown, tone, onPane }) {
	const colour = useColours();
	function describe([{ dataIndex }]) {
		const { start, rows, slide } = panes[dataIndex];
		const facts = [
			rows != null && counted(rows, "row"),
			!slide && dataIndex + 1 < panes.length && "no slide was recorded",
		];
		return `${dateTime(start)}: ${facts.filter(Boolean).join("; ")}`;
	}
	const option = {
		grid: { left: 56, right: 24, top: 6, bottom: 20, outerBoundsMode: "none" },
		tooltip: tooltip(colour, "axis", describe),
		xAxis: [
			axis(colour, {
				type: "category",
				data: panes.map(tickText),
				axisLabel: { padding: [0, 12] },
			}),
			// This one runs along the edges of the bars, for the band behind the window.
			{ type: "value", min: 0, max: panes.length, show: false, axisPointer: { show: false } },
		],
		yAxis: axis(colour, { type: "value", splitNumber: 2, minInterval: 1 }),
		series: [
			{
				type: "bar",
				barCategoryGap: "16%",
				barMaxWidth: 60,
				emphasis: { disabled: true },
				data: panes.map((pane) => ({
					value: pane.rows ?? 0,
					itemStyle: { color: colour(isShown(pane) ? tone : "dormant") },
				})),
			},
			{
				type: "line",
				xAxisIndex: 1,
				data: [],
				markArea: {
					silent: true,
					itemStyle: { color: colour(tone), opacity: 0.14 },
					data: [
						[
							{ xAxis: panes.findIndex(isShown) },
							{ xAxis: panes.findLastIndex(isShown) + 1 },
						],
					],
				},
			},
		],
	};
	return (
		<Chart
			label="Rows in each pane"
			option={option}
			onColumn={(i) => panes[i] && onPane(panes[i])}
		/>
	);
}

function Steps({ past, slide, onSlide }) {
	const place = slide
		? past.findIndex((each) => each.pane_start === slide.pane_start)
		: past.length;
	const live = isSnapshot ? "latest" : "live";
	const step = (label, sign, possible, target) => (
		<button
			type="button"
			class="small"
			aria-label={label}
			title={label}
			disabled={!possible}
			onClick={() => onSlide(past[target] ?? null)}
		>
			{sign}
		</button>
	);
	return (
		<>
			{slide ? (
				<Tag tone="warning">as of {moment(slide.pane_end)}</Tag>
			) : (
				<Tag tone="good">{live}</Tag>
			)}
			{step("Previous slide", "‹", place > 0, place - 1)}
			{step("Next slide", "›", slide, place + 1)}
			<button type="button" class="small" disabled={!slide} onClick={() => onSlide(null)}>
				Back to {live}
			</button>
		</>
	);
}

// "slide" is one of "slides", or null for the present window.
export function Timeline({ panes: query, slides, slide, onSlide }) {
	const open = Date.parse(query.data?.findLast((pane) => pane.in_window)?.pane_start);
	const past = slides.filter((each) => Date.parse(each.pane_start) < open);
	const panes = joinPanes(query.data ?? [], past);
	const current = panes.filter((pane) => pane.isCurrent);
	const [from, to] = slide
		? [slide.window_start, slide.pane_end].map(Date.parse)
		: [current[0]?.start, current.at(-1)?.end];
	const rows = slide?.window_rows ?? current.reduce((sum, pane) => sum + pane.rows, 0);
	const hint = slide
		? "; click again to return"
		: past.length > 0
			? "; click a pane to go back"
			: "";

	// Like as_of, a pane with no slide of its own stands for the last one before it.
	function choose(pane) {
		const target =
			pane.start < open && past.findLast((each) => Date.parse(each.pane_start) <= pane.start);
		onSlide(target && target.pane_start !== slide?.pane_start ? target : null);
	}

	return (
		<Panel
			name="timeline"
			title="Rows a pane"
			note={to && `${counted(rows, "row")} from ${moment(from)} to ${moment(to)}${hint}`}
			tools={<Steps past={past} slide={slide} onSlide={onSlide} />}
		>
			<Answer of={query} empty="No row has arrived yet.">
				{() => (
					<Bars
						panes={panes}
						isShown={(pane) => pane.start >= from && pane.start < to}
						tone={slide ? "past" : "accent"}
						onPane={choose}
					/>
				)}
			</Answer>
		</Panel>
	);
}
