// Paints thin lines of one colour straight into pixels, for the reasons given in dots.js.

/** A transparent sheet that counts the lines through each pixel. Lengths are in device pixels. */
export class LineSheet {
  constructor({ width, height }) {
    Object.assign(this, { width, height, canvas: new OffscreenCanvas(width, height) });
    this.layers = new Float32Array(width * height);
    this.image = new ImageData(width, height);
  }

  clear() {
    this.layers.fill(0);
  }

  /** Step along the longer direction, sharing the ink between the two pixels astride the line. */
  add(x0, y0, x1, y1) {
    const { layers, width, height } = this;
    const steep = Math.abs(y1 - y0) > Math.abs(x1 - x0);
    const from = steep ? y0 : x0;
    const to = steep ? y1 : x1;
    const slope = (steep ? x1 - x0 : y1 - y0) / (to - from);
    const ink = Math.sqrt(1 + slope * slope);
    const first = Math.max(Math.round(Math.min(from, to)), 0);
    const last = Math.min(Math.round(Math.max(from, to)), steep ? height : width);
    const room = (steep ? width : height) - 1;
    const forward = steep ? width : 1;
    const sideways = steep ? 1 : width;
    let across = (steep ? x0 : y0) - 0.5 + slope * (first + 0.5 - from);
    for (let along = first; along < last; along++, across += slope) {
      if (across < 0 || across >= room) continue;
      const near = across | 0;
      const at = along * forward + near * sideways;
      layers[at] += ink * (1 + near - across);
      layers[at + sideways] += ink * (across - near);
    }
  }

  /** Each line hides `opacity` of what lies below it. */
  drawOn(context, rgba, opacity) {
    const { layers } = this;
    const pixels = new DataView(this.image.data.buffer);
    const fading = Math.log1p(-opacity);
    for (let at = 0; at < layers.length; at++) {
      const alpha = layers[at] && -255 * Math.expm1(layers[at] * fading);
      pixels.setUint32(4 * at, (rgba & ~255) | alpha);
    }
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
    context.drawImage(this.canvas, 0, 0);
  }
}
