// Paints round dots straight into pixels. Bokeh makes a path of each, which is slow for
// thousands, and its WebGL is far slower still where there is no graphics card.

const PHASES = 4; // positions of a dot within a pixel, across and down

/** For each position within a pixel: the bytes that a dot reaches, and how much it covers each. */
function dotStamps(radius, reach, width) {
  return Array.from({ length: PHASES ** 2 }, (_, phase) => {
    const [x, y] = [phase % PHASES, Math.floor(phase / PHASES)].map((at) => (at + 0.5) / PHASES);
    const [offsets, covers] = [[], []];
    for (let row = -reach; row <= reach; row++) {
      for (let column = -reach; column <= reach; column++) {
        const cover = radius + 0.5 - Math.hypot(column + 0.5 - x, row + 0.5 - y);
        if (cover <= 0) continue;
        offsets.push(4 * (row * width + column));
        covers.push(Math.min(cover, 1));
      }
    }
    return { offsets: Int32Array.from(offsets), covers: Float32Array.from(covers) };
  });
}

/** A transparent sheet on which to lay dots of one size. All lengths are in device pixels. */
export class DotSheet {
  constructor({ width, height, diameter }) {
    Object.assign(this, { width, height, diameter, canvas: new OffscreenCanvas(width, height) });
    this.reach = Math.ceil(diameter / 2 + 0.5);
    // With a margin, a dot at the edge needs no clipping.
    this.margin = 2 * this.reach;
    this.image = new ImageData(width + 2 * this.margin, height + 2 * this.margin);
    this.bytes = new Uint8Array(this.image.data.buffer);
    this.stamps = dotStamps(diameter / 2, this.reach, this.image.width);
  }

  clear() {
    this.bytes.fill(0);
  }

  add(x, y, rgba) {
    const { bytes, reach, margin } = this;
    if (!(x > -reach && y > -reach && x < this.width + reach && y < this.height + reach)) return;
    const across = ((x + margin) * PHASES) | 0;
    const down = ((y + margin) * PHASES) | 0;
    const { offsets, covers } = this.stamps[(across % PHASES) + PHASES * (down % PHASES)];
    const centre = 4 * (((down / PHASES) | 0) * this.image.width + ((across / PHASES) | 0));
    const red = rgba >>> 24;
    const green = (rgba >>> 16) & 255;
    const blue = (rgba >>> 8) & 255;
    for (let pixel = 0; pixel < offsets.length; pixel++) {
      const at = centre + offsets[pixel];
      const above = (rgba & 255) * covers[pixel];
      const together = above + bytes[at + 3] * (1 - above / 255);
      const share = above / together;
      bytes[at] += (red - bytes[at]) * share + 0.5;
      bytes[at + 1] += (green - bytes[at + 1]) * share + 0.5;
      bytes[at + 2] += (blue - bytes[at + 2]) * share + 0.5;
      bytes[at + 3] = together + 0.5;
    }
  }

  /** Fade all that is there as one layer, so that a crowd fades as much as a lone dot. */
  fade(opacity) {
    const { bytes } = this;
    for (let at = 3; at < bytes.length; at += 4) bytes[at] *= opacity;
  }

  drawOn(context) {
    this.canvas.getContext("2d").putImageData(this.image, -this.margin, -this.margin);
    context.drawImage(this.canvas, 0, 0);
  }
}
