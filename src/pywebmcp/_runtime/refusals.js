/** Loaded when middleware or a proxy answers in place of the tools: says what that answer means. */

export default () =>
  /** @param {Response} response @returns {[code: string, text: string] | undefined} Nothing if the tool may have run. */
  ({ status, type }) => {
    if (type === "opaqueredirect" || status === 401) return ["denied", "Nothing was run. Ask the person to sign in."];
    if (status === 403) return ["denied", "The site refused the call (HTTP 403), so nothing was run."];
    if (status === 413) return ["too_large", "The call is too large for this site. Send less at a time."];
    if (status >= 400 && status < 500)
      return ["failed", `The site refused the call (HTTP ${status}), so nothing was run.`];
  };
