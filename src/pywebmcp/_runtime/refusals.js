/** Loaded when middleware or a proxy answers in place of the tools: says what that answer means. */

/** @type {Record<number, string>} */
const CODES = { 401: "denied", 403: "denied", 413: "too_large", 422: "invalid_arguments" };

export default () =>
  /** @param {Response} response @returns {[code: string, text: string] | undefined} Nothing if the tool may have run. */
  ({ status, type, headers }, /** @type {any} */ body) => {
    // An RFC 9457 problem is written for the client, whatever its status.
    if (headers.get("content-type")?.startsWith("application/problem+json") && (body?.title || body?.detail)) {
      const words = [body.title, body.detail].filter(Boolean).join(": ").slice(0, 1000);
      if (status < 500) return [CODES[status] ?? "failed", words];
      return ["unknown_outcome", `${words} (If this call makes changes, check whether it ran before calling again.)`];
    }
    if (type === "opaqueredirect" || status === 401) return ["denied", "Nothing was run. Ask the person to sign in."];
    if (status === 403) return ["denied", "The site refused the call (HTTP 403), so nothing was run."];
    if (status === 413) return ["too_large", "The call is too large for this site. Send less at a time."];
    if (status >= 400 && status < 500)
      return ["failed", `The site refused the call (HTTP ${status}), so nothing was run.`];
  };
