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

export function button(text, title, act) {
  const onclick = (event) => element.getAttribute("aria-disabled") !== "true" && act(event);
  const element = h("button.button", { type: "button", title }, text);
  element.addEventListener("click", onclick);
  return element;
}

/** Unlike `disabled`, this leaves the button its focus. */
export function enable(element, enabled) {
  element.setAttribute("aria-disabled", !enabled);
}

/** A click handler for which a double click is one click. */
export function once(act) {
  return (event) => event.detail > 1 || act(event);
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Rebuild a container's content, and return the focus to the element of the same `data-key`. */
export function keepingFocus(container, rebuild) {
  const focused = document.activeElement;
  const inside = container.contains(focused);
  rebuild();
  if (!inside || document.activeElement === focused) return;
  const keyed = [...container.querySelectorAll("[data-key]")];
  const twin = keyed.find(({ dataset }) => dataset.key === focused.dataset.key);
  const heir = focused.isConnected ? focused : (twin ?? container.closest(".cw-root"));
  heir?.focus({ preventScroll: true });
}

/** Text as it is searched: ESTROGEN_RESPONSE is found by "estrogen response". */
export function plainWords(text) {
  return text
    .toLowerCase()
    .replace(/[\s_]+/g, " ")
    .trim();
}

/** Act on one key. An `onkeydown` handler that returned false would swallow all the others. */
export function onKey(element, wanted, act) {
  element.addEventListener("keydown", ({ key }) => key === wanted && act());
}

/** Call `end(event)` when the pointer is released or its drag broken off. Gives a signal of that. */
export function onRelease(end) {
  const over = new AbortController();
  const finish = (event) => {
    if (event.type === "keydown" && event.key !== "Escape") return;
    over.abort();
    end(event);
  };
  for (const name of ["pointerup", "pointercancel", "contextmenu", "keydown"]) {
    addEventListener(name, finish, { capture: true, signal: over.signal });
  }
  return over.signal;
}

export function labelled(text, input) {
  return h("label.field", {}, h("span", {}, text), input);
}

/** A word that opens a `popup`, which closes at Escape or a click elsewhere. */
export function fold(word, popup, signal) {
  const element = h("details.fold", {}, h("summary", {}, word), popup);
  const close = () => (element.open = false);
  onKey(element, "Escape", close);
  const onPress = ({ target }) => element.contains(target) || close();
  addEventListener("pointerdown", onPress, { capture: true, signal });
  return element;
}

/** Give a `select` these [value, wording] pairs. The same ones again leave an open list open. */
export function setOptions(select, pairs, value) {
  const listed = JSON.stringify(pairs);
  if (select.listed !== listed) {
    select.replaceChildren(...pairs.map(([key, text]) => h("option", { value: key }, text)));
    select.listed = listed;
  }
  if (select.value !== value) select.value = value;
  return select;
}

export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

/** Resolves once the element is in the page, which Bokeh needs before it can draw. */
export async function attached(element, signal) {
  while (!element.isConnected && !signal.aborted) await new Promise(requestAnimationFrame);
}
