import { mount } from "./dashboard.js";

export default {
  async render({ model, el, host, signal }) {
    const owner = model.get("explorer");
    const parts = owner ? { model: await host.getModel(owner), panel: model } : { model };
    // Not awaited: the element joins the page only after this returns.
    mount({ ...parts, el, signal });
  },
};
