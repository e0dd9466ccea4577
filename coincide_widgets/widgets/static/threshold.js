// The similarity panel. Its handle is an element over the figure, so a drag repaints no density.

import { button, h, labelled } from "./dom.js";
import { ScenePanel } from "./scene.js";

const KEY_STEPS = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -10,
  PageUp: 10,
};

export function similarityPanel(session) {
  const { model } = session;
  const grip = h("span.grip");
  const handle = h("div.handle", {}, grip);
  const track = h(
    "div.track",
    {
      hidden: true,
      tabIndex: 0,
      role: "slider",
      "aria-label": "Similarity threshold",
      "aria-valuemin": 0,
      "aria-valuemax": 1,
      // Arrow keys belong to the handle, not to the notebook.
      "data-lm-suppress-shortcuts": true,
    },
    handle,
  );

  const panel = new ScenePanel(session, "similarity", "Similarity", {
    prepare(doc) {
      doc.get_model_by_name("threshold").visible = false;
    },
    ready() {
      const { view } = panel.figure;
      const fit = () => {
        const { left, top, width, height } = view.frame.bbox;
        track.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
        track.hidden = false;
      };
      view.repainted.connect(fit);
      fit();
      const { suggested, limits } = panel.scene;
      const back = button(
        `Suggested: ${suggested.toFixed(3)}`,
        "Go to the suggested threshold",
        () => session.save("threshold", suggested),
      );
      const open = panel.caption.querySelector("details")?.open ?? false;
      const advanced = session.offline ? null : advancedFold(session, limits, open);
      panel.caption.replaceChildren(h("div.row", {}, "Drag the line.", back, advanced));
    },
    moved() {
      const threshold = model.get("threshold");
      handle.style.left = `${100 * threshold}%`;
      grip.textContent = threshold.toFixed(3);
      track.setAttribute("aria-valuenow", threshold);
      panel.figure.model("threshold").setv({ location: threshold }, { silent: true });
    },
  });
  panel.stage.append(track);

  const moveTo = (threshold) => {
    const { steps } = panel.scene;
    model.set("threshold", Math.round(Math.min(Math.max(threshold, 0), 1) * steps) / steps);
  };
  const follow = (event) => {
    const box = track.getBoundingClientRect();
    moveTo((event.clientX - box.left) / box.width);
  };
  track.onpointerdown = (event) => {
    track.setPointerCapture(event.pointerId);
    follow(event);
  };
  track.onpointermove = (event) => track.hasPointerCapture(event.pointerId) && follow(event);
  track.onkeydown = (event) => {
    if (!(event.key in KEY_STEPS)) return;
    event.preventDefault();
    event.stopPropagation();
    moveTo(model.get("threshold") + KEY_STEPS[event.key] / panel.scene.steps);
  };
  track.onlostpointercapture = track.onkeyup = () => model.save_changes();

  session.followPacked("_network", (content) => {
    track.hidden = true;
    panel.load(content.similarity ?? content);
  });
  return panel.element;
}

function advancedFold(session, limits, open) {
  const fields = limits.map(({ name, label, ...range }) => {
    const input = h("input", { type: "number", ...range });
    input.onchange = () =>
      input.reportValidity() &&
      input.value &&
      session.ask("refine", { [name]: input.valueAsNumber });
    return labelled(label, input);
  });
  return h("details.fold", { open }, h("summary", {}, "Advanced"), h("div.popup", {}, fields));
}
