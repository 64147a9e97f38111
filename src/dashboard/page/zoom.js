// Zoom and pan for an element that scrolls.  The browser pans by wheel, finger and arrow keys.

import { useLayoutEffect, useRef, useState } from "preact/hooks";

const STEP = 1.3;
const GREATEST_SCALE = 3;

// A pointer that moves less than this many pixels has clicked.
const TREMOR = 4;

function pinchOf([a, b]) {
	const span = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
	return { span, x: (a.clientX + b.clientX) / 2, y: (a.clientY + b.clientY) / 2 };
}

function centreOf(element) {
	const { left, top } = element.getBoundingClientRect();
	return { x: left + element.clientWidth / 2, y: top + element.clientHeight / 2 };
}

// Drags with the mouse.  The click that ends a drag chooses nothing.
function drag(frame, press) {
	const start = { left: frame.scrollLeft + press.clientX, top: frame.scrollTop + press.clientY };
	const ending = new AbortController();
	const options = { capture: true, signal: ending.signal };
	let hasMoved = false;

	function move({ clientX, clientY }) {
		hasMoved ||= Math.hypot(clientX - press.clientX, clientY - press.clientY) > TREMOR;
		if (hasMoved) frame.scrollTo(start.left - clientX, start.top - clientY);
	}
	addEventListener("pointermove", move, options);
	addEventListener("click", (event) => hasMoved && event.stopPropagation(), options);
	addEventListener("pointerup", () => setTimeout(() => ending.abort()), options);
}

/**
 * The frame's one child is drawn at the scale that this returns, which is "initial" until the user
 * changes it.  The point under the pointer, or else in the middle, stays where it is.
 *
 * @param {{current: HTMLElement}} frame
 * @param {{initial: number, fitting: number}} scales
 */
export function useZoom(frame, { initial, fitting }) {
	const [chosen, setChosen] = useState(null);
	const scale = chosen ?? initial;
	const latest = useRef(scale);
	const anchor = useRef(null);
	const pinch = useRef(null);
	const least = Math.min(fitting, initial);
	const drawn = () => frame.current.firstElementChild.getBoundingClientRect();

	// Several events may come between two drawings, so each starts from the last.
	function zoomBy(factor, point = centreOf(frame.current)) {
		const { left, top, width, height } = drawn();
		anchor.current = {
			...point,
			across: (point.x - left) / width,
			down: (point.y - top) / height,
		};
		latest.current = Math.min(GREATEST_SCALE, Math.max(least, latest.current * factor));
		setChosen(latest.current);
	}

	useLayoutEffect(() => {
		latest.current = scale;
		if (!anchor.current) return;
		const { x, y, across, down } = anchor.current;
		const { left, top, width, height } = drawn();
		frame.current.scrollBy(left + across * width - x, top + down * height - y);
		anchor.current = null;
	}, [scale]);

	const zoomIn = () => zoomBy(STEP);
	const zoomOut = () => zoomBy(1 / STEP);
	const fit = () => setChosen(fitting);
	const keys = { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit };

	// A touchpad's pinch arrives as the wheel with Ctrl.  The wheel alone still scrolls the page.
	const handlers = {
		onWheel(event) {
			if (!event.ctrlKey && !event.metaKey) return;
			event.preventDefault();
			const turn = Math.max(-25, Math.min(25, event.deltaY));
			zoomBy(Math.exp(-turn / 100), { x: event.clientX, y: event.clientY });
		},
		onKeyDown(event) {
			if (event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
			event.preventDefault();
			keys[event.key]();
		},
		onPointerDown(event) {
			const isOnScrollbar =
				event.target === frame.current &&
				(event.offsetX >= frame.current.clientWidth ||
					event.offsetY >= frame.current.clientHeight);
			if (event.pointerType === "mouse" && event.button === 0 && !isOnScrollbar)
				drag(frame.current, event);
		},
		ontouchstart({ touches }) {
			pinch.current = touches.length === 2 ? pinchOf(touches) : null;
		},
		ontouchmove(event) {
			if (!pinch.current || event.touches.length !== 2) return;
			if (event.cancelable) event.preventDefault();
			const now = pinchOf(event.touches);
			zoomBy(now.span / pinch.current.span, now);
			pinch.current = now;
		},
	};
	return {
		scale,
		handlers,
		zoomIn: scale < GREATEST_SCALE ? zoomIn : undefined,
		zoomOut: scale > least ? zoomOut : undefined,
		fit,
	};
}
