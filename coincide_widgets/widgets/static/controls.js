// The inputs of a view, one maker for each kind in page.py.

import { button, h, labelled, setOptions } from "./dom.js";

// Jupyter's server closes the connection on a message above 10 MB.
const MOST_UPLOAD_BYTES = 9_000_000;

function numberInput(type, { min, max, step, value }, send) {
  const input = h("input", { type, min, max, step, value });
  input.onchange = () => Number.isFinite(input.valueAsNumber) && send(input.valueAsNumber);
  return input;
}

function textInput({ value, hint }, send) {
  return h("input", {
    type: "text",
    value,
    placeholder: hint,
    onchange: (e) => send(e.target.value),
  });
}

const MAKERS = {
  choice({ key, options, value }, send) {
    const select = h("select", { onchange: (event) => send(event.target.value) });
    return labelled(key, setOptions(select, options, value));
  },
  choices({ key, options, value }, send) {
    const boxes = options.map(([name]) =>
      h("input", { type: "checkbox", value: name, checked: value.includes(name) }),
    );
    const onchange = () => send(boxes.filter((box) => box.checked).map((box) => box.value));
    const items = boxes.map((box, at) => h("label.field", {}, box, options[at][1]));
    return h("div.row", { onchange }, h("span.note", {}, key), items);
  },
  number: (control, send) => labelled(control.key, numberInput("number", control, send)),
  slider(control, send) {
    const input = numberInput("range", control, send);
    const short = (value) => String(Number(value.toPrecision(3)));
    const output = h("output", {}, short(control.value));
    input.oninput = () => output.replaceChildren(short(input.valueAsNumber));
    return labelled(control.key, h("span.field", {}, input, output));
  },
  check({ key, value }, send) {
    const box = h("input", { type: "checkbox", checked: value });
    box.onchange = () => send(box.checked);
    return h("label.field", {}, box, key);
  },
  entry: (control, send) => labelled(control.key, textInput(control, send)),
  file({ key, value }, send) {
    const path = textInput({ value, hint: "Path of a file" }, send);
    const picker = h("input", { type: "file", hidden: true });
    picker.onchange = async () => {
      const [file] = picker.files;
      const tooLarge = file.size > MOST_UPLOAD_BYTES;
      path.setCustomValidity(
        tooLarge
          ? "Above 9 MB: upload it with Jupyter's file browser, then type its path here."
          : "",
      );
      if (path.reportValidity()) send(file.name, [await file.arrayBuffer()]);
    };
    const upload = button("Upload…", "Upload a file", () => picker.click());
    return h("span.field", {}, labelled(key, path), upload, picker);
  },
  button: ({ key }, send) => h("button.button.primary", { onclick: () => send(true) }, key),
};

/** `send(key, value, buffers)` reports a change. */
export function controlRow(controls, send) {
  const made = controls.map((control) => {
    const element = MAKERS[control.kind](control, (...change) => send(control.key, ...change));
    element.dataset.control = control.key;
    return element;
  });
  return h("div.row.controls", {}, made);
}
