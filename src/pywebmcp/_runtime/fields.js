/** Loaded when a tool first reads a parameter from the page. */

/** @param {any} control */
const currentValue = (control) => {
  if (control.type === "checkbox") return control.checked;
  if (control.type === "select-multiple") return [...control.selectedOptions].map((option) => option.value);
  // A half-typed number or date reads as empty, which would pass for no value.
  if (control.validity?.badInput) return "(unfinished)";
  // biome-ignore lint/performance/useDomNodeTextContent: an editable element's line breaks exist only as rendered.
  return control.value ?? control.innerText;
};

/** Radio buttons of one name are one control, and so are several checkboxes. @param {any[]} matches */
const valuesOf = (matches) => {
  const [first] = matches;
  const isGroup = first && matches.every(({ type, name }) => type === first.type && name === first.name);
  const checked = matches.filter((each) => each.checked).map((each) => each.value);
  if (isGroup && first.type === "radio") return [checked[0] ?? ""];
  if (isGroup && first.type === "checkbox" && first.name && matches[1]) return [checked];
  return matches.slice(0, 2).map(currentValue);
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
        return [parameter, valuesOf([...new Set(matches)])];
      }),
    );
