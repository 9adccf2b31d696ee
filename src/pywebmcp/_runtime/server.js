/** Talks to the server. Whatever goes wrong on the way becomes a failed result that says what may have happened. */

/** @param {string} code @param {string} text @returns {Reply} */
export const failure = (code, text) => ({
  code,
  result: { content: [{ type: "text", text }], isError: true, structuredContent: { code } },
});

/**
 * @param {Runtime} runtime
 * @param {string} operation
 * @param {Message} message
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
export const post = async (runtime, operation, message, signal) => {
  const { headers: extra, credentials } = runtime.options_;
  // JSON would turn these into null, which is another value.
  const body = JSON.stringify({ ...message, csrf: runtime.csrf_ ?? null }, (key, value) => {
    if ([NaN, Infinity, -Infinity].includes(value)) throw `${key} must be finite`;
    return typeof value === "bigint" ? `${value}` : value;
  });
  let sent;
  try {
    // `fetch` reads a plain object much more quickly than a `Headers`.
    const given = extra && Object.fromEntries(new Headers((await /** @type {any} */ (extra).call?.()) ?? extra));
    sent = message.id && !signal?.aborted;
    const response = await (runtime.fetch_ ?? fetch)(runtime.address_ + operation, {
      method: "POST",
      headers: { ...given, "content-type": "application/json" },
      body,
      credentials,
      signal,
      redirect: "manual",
    });
    const reply = await response.json().catch(() => null);
    signal?.throwIfAborted();
    if (reply?.webmcp) {
      if (!reply.next) return reply;
      // The server wants something more before it runs anything, and names the module that can give it.
      sent = false;
      const supply = await runtime.load_(reply.next);
      return await supply(
        reply,
        message,
        (/** @type {Message} */ again) => post(runtime, operation, again, signal),
        signal,
      );
    }
    // Something in front of the tools answered instead.
    const refused = (await runtime.load_("refusals"))(response, reply);
    if (refused) return failure(.../** @type {[string, string]} */ (refused));
  } catch {
    // Reported below, without the browser's own words, which tell an agent nothing.
  }
  const warning = sent ? " The tool may have run: check before calling it again." : "";
  return signal?.aborted
    ? failure("cancelled", "Cancelled." + warning)
    : failure(sent ? "unknown_outcome" : "internal", "No answer from the server." + (warning || " Try again."));
};
