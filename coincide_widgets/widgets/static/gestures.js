// Drags on the map: the lasso, and panning.

import { onRelease } from "./dom.js";
import { zoomTo } from "./figure.js";

const LEAST_DRAG = 5; // pixels; less is a click

/** Call `move` until the pointer is released, then `end` with whether the drag was completed. */
function followDrag(start, move, end = () => {}) {
  let begun = false;
  const signal = onRelease((event) => {
    if (event.type === "keydown") event.stopPropagation(); // or Escape would clear the selection
    end(begun && event.type === "pointerup");
  });
  const onMove = (event) => {
    if (event.pointerId !== start.pointerId) return;
    begun ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > LEAST_DRAG;
    if (begun) move(event);
  };
  addEventListener("pointermove", onMove, { capture: true, signal });
}

/** `choose` gets the rows of the dots that were drawn round. */
export function lasso(layer, start, choose) {
  const corners = [layer.pixelOf(start)];
  const show = (outline) => {
    layer.outline = outline;
    layer.request();
  };
  const extend = (event) => {
    corners.push(layer.pixelOf(event));
    show(corners);
  };
  followDrag(start, extend, (completed) => {
    show([]);
    if (completed) choose(layer.inside(corners));
  });
}

export function pan({ view, layer }, start) {
  const { width, height } = view.frame.bbox;
  const ends = [layer.plot.x_range, layer.plot.y_range].map((range) => [range.start, range.end]);
  followDrag(start, ({ clientX, clientY }) => {
    const shares = [(start.clientX - clientX) / width, (clientY - start.clientY) / height];
    const moved = ends.map(([from, to], axis) => {
      const by = shares[axis] * (to - from);
      return { start: from + by, end: to + by };
    });
    zoomTo(view, moved);
  });
}
