// Boxes and arrows from left to right, placed by dagre.

import { graphlib, layout } from "@dagrejs/dagre";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useZoom } from "./zoom.js";

// Unless the user zooms out, text is never under 11 px, and what does not fit scrolls.
const READABLE_SCALE = 0.92;

const ruler = document.createElement("canvas").getContext("2d");

/**
 * Even in a font of fixed width, the letters of some scripts take two places.
 * @param {string} text
 * @returns {number} its width in a box
 */
export function textWidth(text) {
	if (!ruler.font.includes("mono"))
		ruler.font = `bold 12px ${getComputedStyle(document.documentElement).getPropertyValue("--mono")}`;
	return Math.ceil(ruler.measureText(text).width);
}

function place(sizes, ends, spacing) {
	const graph = new graphlib.Graph({ multigraph: true });
	graph.setGraph({ rankdir: "LR", marginx: 4, marginy: 4, edgesep: 6, ...spacing });
	for (const [i, [width, height]] of sizes.entries()) graph.setNode(`${i}`, { width, height });
	for (const [i, [from, to]] of ends.entries()) graph.setEdge(`${from}`, `${to}`, {}, `${i}`);

	// Boxes with no arrow would all stand in the first column.  Unseen arrows put them in rows.
	const joined = new Set(ends.flat());
	const loose = [...sizes.keys()].filter((i) => !joined.has(i));
	const abreast = Math.ceil(Math.sqrt(loose.length / 2));
	for (const [n, i] of loose.entries())
		if (n % abreast > 0) graph.setEdge(`${loose[n - 1]}`, `${i}`, {});
	layout(graph);

	// dagre centres the boxes of a column, and puts a point of each arrow that passes among them.
	const nodes = sizes.map((_, i) => graph.node(`${i}`));
	const columnAt = (x) => {
		const reach = Math.max(
			0,
			...nodes.map((node) => (Math.abs(node.x - x) < 1 ? node.width / 2 : 0)),
		);
		return { left: x - reach, right: x + reach };
	};
	return {
		width: graph.graph().width,
		height: graph.graph().height,
		boxes: nodes.map(({ x, y, width, height }) => ({
			x: x - width / 2,
			y: y - height / 2,
			width,
			height,
			...columnAt(x),
		})),
		passages: ends.map(([from, to], i) =>
			graph
				.edge(`${from}`, `${to}`, `${i}`)
				.points.slice(1, -1)
				.map(({ x, y }) => ({ y, ...columnAt(x) }))
				.filter(({ left, right }) => left < right),
		),
	};
}

// A size is {width, height}, and an arrow's "from" and "to" are positions in "sizes".
export function useLayout(sizes, arrows, spacing) {
	const shape = [
		sizes.map(({ width, height }) => [width, height]),
		arrows.map(({ from, to }) => [from, to]),
		spacing,
	];
	return useMemo(() => place(...shape), [JSON.stringify(shape)]);
}

// An arrow is level within a column and bends between two, so it crosses no box.
function curve(arrow, from, to, passages) {
	const start = { ...from, y: from.y + (arrow.fromY ?? from.height / 2) };
	const end = { ...to, y: to.y + (arrow.toY ?? to.height / 2) };
	if (from === to) {
		const x = from.x + from.width;
		return `M${x},${start.y} C${x + 28},${start.y - 4} ${x + 28},${end.y - 8} ${x},${end.y - 4}`;
	}
	const forward = from.x < to.x;
	const [near, far] = forward ? ["left", "right"] : ["right", "left"];
	const columns = [start, ...passages, end];
	const pieces = columns.slice(1).map((next, i) => {
		const middle = (columns[i][far] + next[near]) / 2;
		return `H${columns[i][far]} C${middle},${columns[i].y} ${middle},${next.y} ${next[near]},${next.y}`;
	});
	return `M${from.x + (forward ? from.width : 0)},${start.y} ${pieces.join(" ")} H${to.x + (forward ? 0 : to.width)}`;
}

function useSize(element) {
	const [size, setSize] = useState({ width: Infinity, height: Infinity });
	useLayoutEffect(() => {
		const box = element.current;
		const observer = new ResizeObserver(() =>
			setSize({ width: box.offsetWidth, height: box.offsetHeight }),
		);
		observer.observe(box);
		return () => observer.disconnect();
	}, [element]);
	return size;
}

function ZoomButtons({ of: { zoomIn, zoomOut, fit } }) {
	const button = (label, keys, sign, onClick) => (
		<button
			type="button"
			aria-label={label}
			title={`${label} (${keys})`}
			disabled={!onClick}
			onClick={onClick}
		>
			{sign}
		</button>
	);
	return (
		<div class="zoom">
			{button("Zoom in", "+, or Ctrl and the wheel", "+", zoomIn)}
			{button("Zoom out", "-, or Ctrl and the wheel", "−", zoomOut)}
			{button("Show all", "0", "Fit", fit)}
		</div>
	);
}

// Where a window of this size has the most boxes in it, with a little room before the first.
function busiest(boxes, width, height) {
	const lefts = new Set(boxes.map(({ left }) => left - 8));
	const corners = [...lefts].flatMap((x) => boxes.map(({ y }) => ({ x, y: y - 8 })));
	const within = (start, size, from, room) => start >= from && start + size <= from + room;
	const counts = corners.map(
		({ x, y }) =>
			boxes.filter(
				(box) => within(box.x, box.width, x, width) && within(box.y, box.height, y, height),
			).length,
	);
	return corners[counts.indexOf(Math.max(...counts))];
}

// Brings a box to the middle, unless all of it is in sight.  The page itself must not move.
function reveal(frame, box) {
	const outer = frame.getBoundingClientRect();
	const inner = box.getBoundingClientRect();
	const shift = (low, high) =>
		inner[low] >= outer[low] && inner[high] <= outer[high]
			? 0
			: (inner[low] + inner[high] - outer[low] - outer[high]) / 2;
	frame.scrollBy(shift("left", "right"), shift("top", "bottom"));
}

/**
 * The children are the contents of the layout's boxes.  An arrow may have a class, a title and an
 * onClick, and fromY and toY to meet a box elsewhere than in the middle.  The box at position
 * "inSight" is scrolled to.  onDismiss is for Escape or a click on nothing.
 *
 * @param {{label: string, layout: any, arrows: any[], greatestScale: number, inSight?: number,
 *   onDismiss?: () => void, children: any[]}} props
 */
export function Diagram({ label, layout, arrows, greatestScale, inSight, onDismiss, children }) {
	const { width, height, boxes, passages } = layout;
	const frame = useRef(null);
	const room = useSize(frame);
	const fitting = Math.min(greatestScale, (room.width - 16) / width, (room.height - 16) / height);
	const zoom = useZoom(frame, { initial: Math.max(READABLE_SCALE, fitting), fitting });

	useLayoutEffect(() => {
		const { x, y } = busiest(boxes, room.width / zoom.scale, room.height / zoom.scale);
		frame.current.scrollTo(x * zoom.scale, y * zoom.scale);
	}, [layout, room.width]);

	useLayoutEffect(() => {
		const box = frame.current.querySelectorAll(".box")[inSight];
		if (box) reveal(frame.current, box);
	}, [inSight, layout, room.width]);

	return (
		// biome-ignore lint/a11y/noStaticElementInteractions: it only hears what its parts pass on
		<div class="diagram" onKeyDown={({ key }) => key === "Escape" && onDismiss?.()}>
			{/* biome-ignore lint/a11y/useKeyWithClickEvents: Escape does the same */}
			<figure
				ref={frame}
				aria-label={label}
				// biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls and zooms by keys
				tabIndex={0}
				onClick={({ target }) =>
					!(/** @type {Element} */ (target).closest("g")) && onDismiss?.()
				}
				{...zoom.handlers}
			>
				<svg
					viewBox={`0 0 ${width} ${height}`}
					width={width * zoom.scale}
					height={height * zoom.scale}
					role="none"
				>
					<marker
						id="head"
						viewBox="0 0 8 8"
						refX="8"
						refY="4"
						markerWidth="8"
						markerHeight="8"
						markerUnits="userSpaceOnUse"
						orient="auto"
					>
						<path d="M0,0.5 L8,4 L0,7.5 z" />
					</marker>
					{arrows.map((arrow, i) => {
						const path = curve(arrow, boxes[arrow.from], boxes[arrow.to], passages[i]);
						return (
							// biome-ignore lint/a11y/noStaticElementInteractions: a list beside it does the same
							<g key={i} class={`link ${arrow.class}`} onClick={arrow.onClick}>
								<title>{arrow.title}</title>
								<path class="reach" d={path} />
								<path d={path} marker-end="url(#head)" />
							</g>
						);
					})}
					{boxes.map(({ x, y }, i) => (
						<g key={i} class="box" transform={`translate(${x},${y})`}>
							{children[i]}
						</g>
					))}
				</svg>
			</figure>
			<ZoomButtons of={zoom} />
		</div>
	);
}
