// Draws a chart with ECharts.

import { BarChart, GraphChart, LineChart } from "echarts/charts";
import { GridComponent, MarkAreaComponent, TooltipComponent } from "echarts/components";
import { init, use } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";
import { useLayoutEffect, useRef } from "preact/hooks";

use([
	BarChart,
	GraphChart,
	LineChart,
	GridComponent,
	MarkAreaComponent,
	TooltipComponent,
	SVGRenderer,
]);

// ECharts would read a string as HTML, so a tooltip is an element.
export function tooltip(colour, trigger, describe) {
	return {
		trigger,
		confine: true,
		transitionDuration: 0,
		padding: [4, 8],
		backgroundColor: colour("surface"),
		borderColor: colour("line"),
		textStyle: { color: colour("text"), fontSize: 12 },
		axisPointer: { type: "line", lineStyle: { color: colour("muted") } },
		formatter: (item) =>
			Object.assign(document.createElement("div"), { textContent: describe(item) }),
	};
}

export function axis(colour, { axisLabel = {}, ...rest }) {
	return {
		axisLabel: { color: colour("muted"), fontSize: 11, hideOverlap: true, ...axisLabel },
		axisLine: { lineStyle: { color: colour("line") } },
		axisTick: { show: false },
		splitLine: { lineStyle: { color: colour("faint") } },
		...rest,
	};
}

// onItem gets a clicked item, and onColumn the position on the x axis of a click anywhere in the grid.
export function Chart({ label, option, onItem = null, onColumn = null }) {
	const element = useRef(null);
	const chart = useRef(null);
	const handlers = useRef(null);
	handlers.current = { onItem, onColumn };

	useLayoutEffect(() => {
		const drawn = init(element.current, null, { renderer: "svg" });
		const observer = new ResizeObserver(() => drawn.resize());
		chart.current = drawn;
		observer.observe(element.current);
		drawn.on("click", (item) => handlers.current.onItem?.(item));
		drawn.getZr().on("click", ({ offsetX, offsetY }) => {
			if (handlers.current.onColumn && drawn.containPixel("grid", [offsetX, offsetY]))
				handlers.current.onColumn(drawn.convertFromPixel({ xAxisIndex: 0 }, offsetX));
		});
		return () => {
			observer.disconnect();
			drawn.dispose();
		};
	}, []);

	useLayoutEffect(() => {
		const { fontFamily } = getComputedStyle(element.current);
		chart.current.setOption({ animation: false, textStyle: { fontFamily }, ...option });
	}, [option]);

	return <div class="chart" role="img" aria-label={label} ref={element} />;
}
