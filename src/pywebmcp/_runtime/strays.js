/** Loaded when a mount has lost the comment that the server put after it: reports one that left a table row. */

/** @param {Runtime} runtime */
export default (runtime) => (/** @type {Mount} */ mount) => {
  const element = mount.element_;
  if (!element.matches("table > *, thead > *, tbody > *, :has(+ table), :has(+ webmcp-tools ~ table)")) return;
  mount.error_ = "Inside a table, a mount must be in a cell.";
  console.warn("pywebmcp:", mount.error_, element);
  runtime.announce_();
};
