// A canvas of our own under a live figure. It holds all that a drag changes, so that Bokeh,
// which keeps the layout, axes and ranges, has nothing to repaint.

import { h } from "./dom.js";
import { drawRenderer } from "./glyphs.js";

const REACH = 3; // pixels round a dot within which it is pointed at
const MOST_TIPS = 3;
const FIELD = /@(\w+)(?:\{0\.(0+)\})?/g; // in a tooltip, as Bokeh writes it

export class Layer {
  canvas = h("canvas.layer");
  /** The corners of a lasso that is being drawn, in pixels. */
  outline = [];
  #tip = h("div.tip", { hidden: true });
  #view = null;
  #due = false;

  /** Takes over the renderers that Python tagged. Bokeh must not have drawn the plot yet. */
  constructor(plot) {
    this.plot = plot;
    this.renderers = plot.data_renderers.filter(({ tags }) => tags.includes("live"));
    for (const renderer of this.renderers) renderer.visible = false;
    plot.output_backend = "canvas";
    const hover = plot.toolbar.tools.find(({ type }) => type === "HoverTool");
    [this.dots, this.tooltips] = [hover?.renderers[0], hover?.tooltips];
    if (hover) hover.renderers = [];
  }

  attach(view, host) {
    this.#view = view;
    if (!this.renderers.length) return;
    host.prepend(this.canvas);
    host.append(this.#tip);
    host.onpointermove = (event) => this.#describe(event.buttons ? [] : this.under(event), event);
    host.onpointerleave = () => this.#describe([]);
    host.addEventListener("pointerdown", host.onpointerleave, true);
    view.repainted.connect(() => this.#paint());
    this.#paint();
  }

  /** Paint before the next frame, once however many changes come first. */
  request() {
    if (this.#due) return;
    this.#due = true;
    requestAnimationFrame(() => this.#due && this.#paint());
  }

  /** An event's place in the canvas. */
  pixelOf({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** The rows of the dots under the pointer, nearest first. */
  under(event) {
    if (!this.dots) return [];
    const [px, py] = this.pixelOf(event);
    const { size } = this.dots.glyph;
    const sizes = this.dots.data_source.data[size.field];
    const near = [];
    this.#eachDot((x, y, row) => {
      const gap = Math.hypot(x - px, y - py) - (sizes?.[row] ?? size.value) / 2;
      if (gap <= REACH) near.push({ row, gap });
    });
    return near.sort((a, b) => a.gap - b.gap).map(({ row }) => row);
  }

  /** The rows of the dots inside a polygon: those whose way to the left crosses it an odd time. */
  inside(corners) {
    const rows = [];
    this.#eachDot((x, y, row) => {
      let odd = false;
      for (let at = 0, before = corners.length - 1; at < corners.length; before = at++) {
        const [from, to] = [corners[before], corners[at]];
        if (from[1] > y === to[1] > y) continue;
        if (from[0] + ((y - from[1]) / (to[1] - from[1])) * (to[0] - from[0]) < x) odd = !odd;
      }
      if (odd) rows.push(row);
    });
    return rows;
  }

  /** Only those in view, so that a lasso past the edge takes nobody unseen. */
  #eachDot(visit) {
    const { across, down } = this.#scales();
    const { x, y } = this.dots.data_source.data;
    const { width, height } = this.#view.frame.bbox;
    for (let row = 0; row < x.length; row++) {
      const [left, top] = [across(x[row]), down(y[row])];
      if (left >= 0 && left <= width && top >= 0 && top <= height) visit(left, top, row);
    }
  }

  /** Functions from data to pixels. Bokeh draws half a pixel to the right and down. */
  #scales() {
    const { width, height } = this.#view.frame.bbox;
    const scale = (from, to, length) => (value) => ((value - from) / (to - from)) * length + 0.5;
    const { x_range: x, y_range: y } = this.plot;
    return { across: scale(x.start, x.end, width), down: scale(y.end, y.start, height) };
  }

  #paint() {
    this.#due = false;
    const { left, top, width, height } = this.#view?.frame.bbox ?? {};
    if (!(width > 0 && height > 0 && this.renderers.length)) return;
    const [{ canvas }, ratio] = [this, devicePixelRatio];
    const [wide, high] = [width, height].map((length) => Math.ceil(length * ratio));
    const box = JSON.stringify([left, top, wide, high]);
    if (canvas.dataset.box !== box) {
      Object.assign(canvas, { width: wide, height: high }).dataset.box = box;
      canvas.style.cssText = `left:${left}px;top:${top}px;width:${wide / ratio}px;height:${high / ratio}px`;
    }
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(ratio, ratio);
    const place = { ...this.#scales(), ratio };
    for (const renderer of this.renderers) drawRenderer(context, renderer, place);
    this.#drawOutline(context);
    canvas.dispatchEvent(new Event("painted"));
  }

  #drawOutline(context) {
    context.beginPath();
    for (const [x, y] of this.outline) context.lineTo(x, y);
    context.closePath();
    Object.assign(context, { fillStyle: "#88888833", strokeStyle: "#888888", lineWidth: 1.5 });
    context.setLineDash([4, 4]);
    context.fill("evenodd");
    context.stroke();
  }

  #describe(rows, event) {
    const tip = this.#tip;
    tip.hidden = !rows.length;
    if (tip.hidden) return;
    const { data } = this.dots.data_source;
    const filled = (template, row) =>
      template.replace(FIELD, (_, field, decimals) => {
        const value = data[field][row];
        if (!decimals) return value;
        return Number.isNaN(value) ? "not measured" : value.toFixed(decimals.length);
      });
    const lines = (row) =>
      this.tooltips.flatMap(([label, template]) => [
        h("span.label", {}, label),
        h("span", {}, filled(template, row)),
      ]);
    tip.replaceChildren(...rows.slice(0, MOST_TIPS).map((row) => h("div", {}, lines(row))));
    const { left, top, width, height } = tip.offsetParent.getBoundingClientRect();
    const [x, y] = [event.clientX - left, event.clientY - top];
    const beside = x < width / 2 ? x + 12 : x - 12 - tip.offsetWidth;
    tip.style.left = `${Math.max(beside, 0)}px`;
    tip.style.top = `${Math.max(Math.min(y - 12, height - tip.offsetHeight), 0)}px`;
  }
}
