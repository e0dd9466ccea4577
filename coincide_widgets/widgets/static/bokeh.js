// Loads BokehJS, and takes from each paint the work that our figures do not need.

import { gunzip } from "./packing.js";

/** BokehJS, evaluated once a page and kept apart from any other copy. */
export function loadBokeh(library, version) {
  const key = Symbol.for(`coincide_widgets.bokeh.${version}`);
  globalThis[key] ??= gunzip(library).then((source) => {
    const root = {};
    new Function(new TextDecoder().decode(source)).call(root);
    root.Bokeh.set_log_level("warn");
    // Bokeh ignores a drag that begins with a pause, taking it for a long press; we use none.
    root.Bokeh.require("core/ui_gestures").UIGestures.press_threshold = 2 ** 30;
    leaveStylesAlone(root.Bokeh.require);
    return root.Bokeh;
  });
  return globalThis[key];
}

/** Bokeh reads and rewrites styles between strokes, and each time the page must restyle. */
function leaveStylesAlone(load) {
  // We set no overrides in CSS, no size in em, and nothing on a glyph's empty element.
  load("core/visuals/visual").VisualProperties.prototype._get_css_value = () => "";
  const plot = load("models/plots/plot_canvas").PlotView.prototype;
  Object.defineProperty(plot, "base_font_size", { value: null });
  load("models/renderers/glyph_renderer").GlyphRendererView.prototype.update_position = () => {};
  load("core/dom").InlineStyleSheet.prototype._update = function (css) {
    if (this.el.textContent !== css) this.el.textContent = css;
  };
}
