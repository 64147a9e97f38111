// Boxes and arrows from left to right, placed by dagre.

import { graphlib, layout } from "@dagrejs/dagre";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

// A diagram shrinks to fit down to this scale, and beyond it scrolls.
const LEAST_SCALE = 0.78;

// The width of a letter of a box's text.
export const LETTER = 7.3;

// Returns each box's corner, the points that each arrow passes between its ends, and the size.
function place(boxes, arrows, spacing) {
	const graph = new graphlib.Graph({ multigraph: true });
	graph.setGraph({ rankdir: "LR", marginx: 4, marginy: 4, edgesep: 8, ...spacing });
	for (const [i, [width, height]] of boxes.entries()) graph.setNode(`${i}`, { width, height });
	for (const [i, [from, to]] of arrows.entries()) graph.setEdge(`${from}`, `${to}`, {}, `${i}`);
	layout(graph);
	return {
		...graph.graph(),
		corners: boxes.map(([width, height], i) => {
			const { x, y } = graph.node(`${i}`);
			return { x: x - width / 2, y: y - height / 2, width, height };
		}),
		bends: arrows.map(([from, to], i) =>
			graph.edge(`${from}`, `${to}`, `${i}`).points.slice(2, -2),
		),
	};
}

// An arrow leaves and arrives level, at its own height in each box or else in the middle.
function curve(arrow, from, to, bends) {
	const startY = from.y + (arrow.fromY ?? from.height / 2);
	const endY = to.y + (arrow.toY ?? to.height / 2);
	if (from === to) {
		const x = from.x + from.width;
		return `M${x},${startY} C${x + 32},${startY} ${x + 32},${endY} ${x},${endY}`;
	}
	const forward = from.x < to.x;
	const points = [
		{ x: from.x + (forward ? from.width : 0), y: startY },
		...bends,
		{ x: to.x + (forward ? 0 : to.width), y: endY },
	];
	const pieces = points.slice(1).map(({ x, y }, i) => {
		const middle = (points[i].x + x) / 2;
		return `C${middle},${points[i].y} ${middle},${y} ${x},${y}`;
	});
	return `M${points[0].x},${startY} ${pieces.join(" ")}`;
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

// A box is {width, height, content}.  An arrow is {from, to, fromY, toY, class, title, onClick},
// where "from" and "to" are positions in "boxes".
export function Diagram({ label, boxes, arrows, spacing }) {
	const shape = [
		boxes.map((box) => [box.width, box.height]),
		arrows.map(({ from, to }) => [from, to]),
	];
	const { width, height, corners, bends } = useMemo(
		() => place(...shape, spacing),
		[JSON.stringify(shape)],
	);
	const frame = useRef();
	const room = useSize(frame);
	const scale = Math.max(
		LEAST_SCALE,
		Math.min(1, (room.width - 16) / width, (room.height - 4) / height),
	);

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
					const path = curve(arrow, corners[arrow.from], corners[arrow.to], bends[i]);
					return (
						// biome-ignore lint/a11y/noStaticElementInteractions: a list beside it does the same
						<g key={i} class={`link ${arrow.class}`} onClick={arrow.onClick}>
							<title>{arrow.title}</title>
							<path class="reach" d={path} />
							<path d={path} marker-end="url(#head)" />
						</g>
					);
				})}
				{boxes.map((box, i) => (
					<g key={i} class="box" transform={`translate(${corners[i].x},${corners[i].y})`}>
						{box.content}
					</g>
				))}
			</svg>
		</div>
	);
}
