// Boxes and arrows from left to right, placed by dagre.

import { graphlib, layout } from "@dagrejs/dagre";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

// A diagram shrinks to fit down to this scale, and beyond it scrolls.
const LEAST_SCALE = 0.72;

// The width of a letter of a box's text.
export const LETTER = 7.3;

function place(sizes, ends, spacing) {
	const graph = new graphlib.Graph({ multigraph: true });
	graph.setGraph({ rankdir: "LR", marginx: 4, marginy: 4, edgesep: 6, ...spacing });
	for (const [i, [width, height]] of sizes.entries()) graph.setNode(`${i}`, { width, height });
	for (const [i, [from, to]] of ends.entries()) graph.setEdge(`${from}`, `${to}`, {}, `${i}`);

	// Boxes with no arrow would all stand in the first column.  Unseen arrows put them in rows.
	const loose = [...sizes.keys()].filter((i) => !ends.flat().includes(i));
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

// The children are the contents of the layout's boxes.  An arrow may have a class, a title and an
// onClick, and fromY and toY to meet a box elsewhere than in the middle.
export function Diagram({
	label,
	layout: { width, height, boxes, passages },
	arrows,
	greatestScale,
	children,
}) {
	const frame = useRef();
	const room = useSize(frame);
	const fitting = Math.min((room.width - 16) / width, (room.height - 4) / height);
	const scale = Math.max(LEAST_SCALE, Math.min(greatestScale, fitting));

	return (
		<div class="diagram" ref={frame}>
			<svg
				viewBox={`0 0 ${width} ${height}`}
				width={width * scale}
				height={height * scale}
				aria-label={label}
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
		</div>
	);
}
