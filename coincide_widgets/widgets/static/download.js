import { button, h } from "./dom.js";

const PNG_SCALE = 4; // about 380 dots an inch at the size drawn

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name.replace(/[^\p{L}\p{N}_.+-]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

/** Save the file that the kernel makes. If it has none, it has said why. */
export async function downloadReply(session, action, details) {
  const { name, buffers } = await session.request(action, details);
  if (name) download(name, new Blob(buffers));
}

/** A button for each type of file. `save(type)` may take a moment. */
export function downloadButtons(types, save) {
  const buttons = types.map((type) => {
    const label = type.toUpperCase();
    const element = button(label, `Download this figure as ${label}`, async () => {
      element.setAttribute("aria-disabled", true);
      await save(type).finally(() => element.removeAttribute("aria-disabled"));
    });
    return element;
  });
  return h("span.downloads", {}, buttons);
}

/** Buttons for a figure that the kernel draws for print. `wanted()` says which, and how. */
export function printButtons(session, wanted) {
  const save = (type) => downloadReply(session, "print", { ...wanted(), type });
  return downloadButtons(["pdf", "svg", "png"], save);
}

function csvCell(value) {
  if (typeof value === "number") return Number.isNaN(value) ? "" : String(value);
  // A spreadsheet would run text that starts like a formula.
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

export function csvBlob(columns, footnotes = []) {
  const lines = [columns.map((column) => csvCell(column.name))];
  for (let row = 0; row < (columns[0]?.values.length ?? 0); row++) {
    lines.push(columns.map((column) => csvCell(column.values[row])));
  }
  if (footnotes.length) lines.push([], ...footnotes.map((note) => [csvCell(note)]));
  // The byte-order mark tells Excel that this is UTF-8.
  return new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
}

export function svgBlob(markup) {
  return new Blob([markup], { type: "image/svg+xml" });
}

export async function pngBlob(markup) {
  const image = h("img", { src: URL.createObjectURL(svgBlob(markup)) });
  await image.decode();
  URL.revokeObjectURL(image.src);
  const canvas = h("canvas", { width: image.width * PNG_SCALE, height: image.height * PNG_SCALE });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/png"));
}
