// The rows of each pane.  A click goes back to the slide that ended with a pane, and another returns.

import { isSnapshot } from "../api.js";
import { axis, Chart, tooltip } from "../chart.jsx";
import { counted } from "../format.js";
import { useColours } from "../hooks.js";
import { Answer, Panel, Tag } from "../parts.jsx";
import { asOfText, barsAround, edgeText, spanOf, tickText } from "./panes.js";

function Bars({ panes, isShown, tone, onPane }) {
	const colour = useColours();
	function describe([{ dataIndex }]) {
		const { start, rows, slide } = panes[dataIndex];
		const facts = [
			rows != null && counted(rows, "row"),
			!slide && dataIndex + 1 < panes.length && "no slide was recorded",
		];
		return `${edgeText(start, panes[dataIndex])}: ${facts.filter(Boolean).join("; ")}`;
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

function Steps({ closed, past, stale, onSlide }) {
	const start = past ? Date.parse(past.slide?.pane_start ?? past.asOf) : Infinity;
	const previous = closed.findLast((each) => spanOf(each).start < start);
	const next = closed.find((each) => spanOf(each).start > start);
	const live = isSnapshot ? "latest" : "live";
	const step = (label, sign, possible, target) => (
		<button
			type="button"
			class="small"
			aria-label={label}
			title={label}
			disabled={!possible}
			onClick={() => onSlide(target)}
		>
			{sign}
		</button>
	);
	return (
		<>
			{past ? (
				<Tag tone="warning" title="Given to as_of, this time names the slide">
					as of {past.slide ? asOfText(past.slide) : past.asOf}
				</Tag>
			) : (
				!stale && <Tag tone="good">{live}</Tag>
			)}
			{step("Previous slide", "‹", previous, previous)}
			{step("Next slide", "›", past, next)}
			<button type="button" class="small" disabled={!past} onClick={() => onSlide(null)}>
				Back to {live}
			</button>
		</>
	);
}

// "past" is null for the present window.  Its slide is missing while it is unknown or not recorded.
export function Timeline({ panes: query, slides, open, past, isBehind, onAsOf }) {
	const slide = past?.slide;
	const shown = slide ?? open;
	const closed = open ? slides.filter((each) => spanOf(each).start < spanOf(open).start) : [];
	const panes = shown ? barsAround(shown, query.data ?? [], closed) : [];
	const current = past ? [] : panes.filter((pane) => pane.isCurrent);
	const [from, to] = slide
		? [slide.window_start, slide.pane_end].map(Date.parse)
		: [current[0]?.start, current.at(-1)?.end];
	const onSlide = (target) => onAsOf(target?.pane_start ?? null);

	function describe() {
		const rows = slide?.window_rows ?? current.reduce((sum, pane) => sum + pane.rows, 0);
		const [first, last] = [from, to].map((time) => edgeText(time, spanOf(shown)));
		const isCut = panes.filter((pane) => pane.slide).length < closed.length;
		return [
			`${slide && !past.isFinal ? "Rows" : counted(rows, "row")} from ${first} to ${last}`,
			isCut && "the slide's length changed, and only the arrows go past that",
			slide ? "click again to return" : closed.length > 0 && "click a pane to go back",
		]
			.filter(Boolean)
			.join("; ");
	}

	// Like as_of, a pane with no slide of its own stands for the last one before it.
	function choose(pane) {
		const target =
			pane.start < spanOf(open).start &&
			closed.findLast((each) => spanOf(each).start <= pane.start);
		onSlide(target && target.pane_start !== slide?.pane_start ? target : null);
	}

	return (
		<Panel
			name="timeline"
			title="Rows a pane"
			note={to && describe()}
			stale={query.stale}
			tools={
				<Steps
					closed={closed}
					past={past}
					stale={query.stale || query.error || isBehind}
					onSlide={onSlide}
				/>
			}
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
