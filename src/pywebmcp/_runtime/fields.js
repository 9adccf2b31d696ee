/** Loaded when a tool first reads a parameter from the page. */

/** @param {any} control */
const currentValue = (control) => {
  if (control.type === "checkbox") return control.checked;
  if (control.type === "select-multiple") return [...control.selectedOptions].map((option) => option.value);
  // biome-ignore lint/performance/useDomNodeTextContent: an editable element's line breaks exist only as rendered.
  return control.value ?? control.innerText;
};

export default () =>
  /**
   * For each parameter, the values of the controls that match. The server accepts exactly one.
   * @param {Record<string, string>} selectors
   * @param {Mount[]} mounts
   */
  (selectors, mounts) =>
    Object.fromEntries(
      Object.entries(selectors).map(([parameter, selector]) => {
        const matches = mounts.flatMap(({ element_ }) => [...(element_.parentNode?.querySelectorAll(selector) ?? [])]);
        return [parameter, [...new Set(matches)].slice(0, 2).map(currentValue)];
      }),
    );
