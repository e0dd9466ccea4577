// The inputs of a view, one maker for each kind in form.py. A control is made once, and then
// only told what to show, so that a redraw never replaces one that is in use.

import { button, enable, h, labelled, once, onKey, setOptions, setText } from "./dom.js";
import { downloadReply } from "./download.js";
import { uploadButton } from "./upload.js";

/** Shows a value in a box, unless the user is typing another. */
function unlessTyping(input) {
  let typing = false;
  input.addEventListener("input", () => (typing = true));
  for (const end of ["change", "blur"]) input.addEventListener(end, () => (typing = false));
  return (value) => {
    if (!typing && input.value !== String(value)) input.value = value;
  };
}

function numberBox(type, send) {
  const input = h("input", { type });
  input.onchange = () => Number.isFinite(input.valueAsNumber) && send(input.valueAsNumber);
  const fill = unlessTyping(input);
  const show = ({ min, max, step, value }) => {
    Object.assign(input, { min, max, step });
    fill(value);
  };
  return [input, show];
}

/** Enter sends even an unchanged text: a file of that name may have changed. */
function textBox(hint, send, onEnter = () => {}) {
  let sent = false;
  const input = h("input", { type: "text", placeholder: hint, oninput: () => (sent = false) });
  input.onchange = () => sent || send(input.value);
  onKey(input, "Enter", () => {
    sent = true;
    send(input.value);
    onEnter();
  });
  return [input, unlessTyping(input)];
}

// Each gives the control's element, and the function that shows its state.
const MAKERS = {
  choice({ label }, send) {
    const select = h("select", { onchange: () => send(select.value) });
    return [labelled(label, select), ({ options, value }) => setOptions(select, options, value)];
  },
  choices({ label }, send) {
    const boxes = () => [...element.querySelectorAll("input")];
    const onchange = () => send(boxes().flatMap((box) => (box.checked ? [box.value] : [])));
    const element = h("div.row", { onchange });
    let listed = null;
    const show = ({ options, value }) => {
      if (listed !== JSON.stringify(options)) {
        listed = JSON.stringify(options);
        const items = options.map(([name, words]) =>
          h("label.field", {}, h("input", { type: "checkbox", value: name }), words),
        );
        element.replaceChildren(h("span.note", {}, label), ...items);
      }
      for (const box of boxes()) box.checked = value.includes(box.value);
    };
    return [element, show];
  },
  number({ label }, send) {
    const [input, show] = numberBox("number", send);
    return [labelled(label, input), show];
  },
  slider({ label }, send) {
    const [input, show] = numberBox("range", send);
    const output = h("output");
    const say = (value) => setText(output, String(Number(value.toPrecision(3))));
    input.oninput = () => say(input.valueAsNumber);
    const showBoth = (control) => {
      show(control);
      say(control.value);
    };
    return [labelled(label, h("span.field", {}, input, output)), showBoth];
  },
  check({ label }, send) {
    const box = h("input", { type: "checkbox", onchange: () => send(box.checked) });
    return [h("label.field", {}, box, label), ({ value }) => (box.checked = value)];
  },
  entry({ label, hint, enter }, send, { press }) {
    const [input, fill] = textBox(hint, send, () => enter && press(enter));
    return [labelled(label, input), ({ value }) => fill(value)];
  },
  file({ label }, send, { session }) {
    const [input, fill] = textBox("Path of a file", send);
    const upload = uploadButton(session, "Upload…", false, ([path]) => send(path));
    return [h("span.field", {}, labelled(label, input), upload), ({ value }) => fill(value)];
  },
  upload: ({ label }, send, { session }) => [uploadButton(session, label, true, send), () => {}],
  download({ key, label }, _send, { session, tab }) {
    const element = button(label, "Save it on your own computer", async () => {
      enable(element, false);
      setText(element, "Preparing…");
      await downloadReply(session, "download", { tab, key });
      enable(element, true);
      setText(element, label);
    });
    element.classList.add("cw-primary");
    return [element, () => {}];
  },
  button({ key }, _send, { press }) {
    const onClick = once(() => press(key));
    const element = button("", "", onClick);
    const show = ({ label, enabled, primary }) => {
      setText(element, label);
      enable(element, enabled);
      element.classList.toggle("cw-primary", primary);
    };
    return [element, show];
  },
};

export class Control {
  #sentAt = 0;
  #show;

  constructor(session, tab, control) {
    const send = (value) => (this.#sentAt = session.input(tab, control.key, value));
    // Each press has a value of its own, so that the kernel can tell a new one.
    const press = (key) => session.input(tab, key, Date.now());
    [this.element, this.#show] = MAKERS[control.kind](control, send, { session, tab, press });
    this.element.dataset.control = control.key;
  }

  /** A drawing that began before the kernel `heard` the last change would take it back. */
  show(control, heard) {
    if (heard >= this.#sentAt) this.#show(control);
  }
}
