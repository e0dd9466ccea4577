import { h, setOptions } from "./dom.js";
import { ScenePanel } from "./scene.js";

export function survivalPanel(session) {
  const panel = new ScenePanel(session, "survival", "Survival");
  const kind = h("select", { "aria-label": "Curves", hidden: true });
  kind.onchange = () => session.save("curves", kind.value);
  panel.tools.append(kind);
  session.followPacked("_survival", (scene) => {
    kind.hidden = !scene.kinds;
    if (scene.kinds) setOptions(kind, scene.kinds, scene.kind);
    panel.load(scene);
  });
  return panel.element;
}
