import { count } from "./dom.js";
import { ScenePanel } from "./scene.js";
import { setExplained } from "./terms.js";

export function networkPanel(session) {
  let drawn = {};
  const level = () => session.atThreshold(panel.scene.level_of);
  const patientNodes = () => panel.scene.patient_nodes[level()];

  const highlight = () => {
    if (!panel.scene) return;
    const nodes = panel.figure.model("nodes");
    const chosen = new Float64Array(nodes.get_length());
    const nodeOf = patientNodes();
    for (const patient of session.selected()) chosen[nodeOf[patient]]++;
    const mostly = (node) => chosen[node] >= nodes.data.patients[node] / 2;
    panel.figure.select("nodes", [...chosen.keys()].filter(mostly));
  };

  const panel = new ScenePanel(session, "network", "Network", {
    ready() {
      drawn = {};
    },
    moved() {
      const { links, edge_counts, readings } = panel.scene;
      const [before, edges] = [drawn, session.atThreshold(edge_counts)];
      drawn = { state: panel.state, edges };
      if (drawn.state !== before.state) highlight();
      else if (edges === before.edges) return;
      const { x, y } = panel.figure.model("nodes").data;
      const ends = (side, axis) =>
        Float32Array.from(links[level()][side].subarray(0, edges), (node) => axis[node]);
      const [x0, y0] = [ends("source", x), ends("source", y)];
      const [x1, y1] = [ends("target", x), ends("target", y)];
      panel.figure.show({ links: { x0, y0, x1, y1 } });
      const size = `${count(x.length, "cluster")}, ${count(edges, "link")}.`;
      setExplained(panel.caption, x.length ? `${readings[panel.state]} ${size}` : "");
    },
  });

  panel.figure.element.onclick = (event) => {
    if (!panel.scene) return;
    const [node] = panel.figure.layer.under(event);
    if (node === undefined) return;
    session.selectWhere(patientNodes(), [node], event);
    session.input("consensus", "Study", panel.figure.model("nodes").data.study[node]);
  };

  session.follow("_selected", highlight);
  session.followPacked("_network", (content) => panel.load(content.network ?? content));
  return panel.element;
}
