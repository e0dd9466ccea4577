// Elements are built from nodes and never from markup, so users' text stays text.

/** `h("div.card.wide", {title}, ...children)`; classes get the `cw-` prefix. */
export function h(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.className = classes.map((name) => `cw-${name}`).join(" ");
  for (const [name, value] of Object.entries(properties)) {
    if (name in element && name !== "list") element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

export function button(text, title, onclick) {
  return h("button.button", { type: "button", title, onclick }, text);
}

/** Act on one key. An `onkeydown` handler that returned false would swallow all the others. */
export function onKey(element, wanted, act) {
  element.addEventListener("keydown", ({ key }) => key === wanted && act());
}

export function labelled(text, input) {
  return h("label.field", {}, h("span", {}, text), input);
}

/** Give a `select` these [value, wording] pairs. */
export function setOptions(select, pairs, value) {
  select.replaceChildren(...pairs.map(([key, text]) => h("option", { value: key }, text)));
  select.value = value;
  return select;
}

export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

/** Resolves once the element is in the page, which Bokeh needs before it can draw. */
export async function attached(element, signal) {
  while (!element.isConnected && !signal.aborted) await new Promise(requestAnimationFrame);
}
