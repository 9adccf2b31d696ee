/** Loaded when the server first asks for its framework's CSRF token. Nothing has run, so the call is sent again. */

/** Calls that start together may each be given a new cookie, and then need another turn. */
const MOST_TRIES = 4;

/** @param {Runtime} runtime */
export default (runtime) =>
  /** @param {Reply} reply @param {Message} message @param {(message: Message) => Promise<Reply>} resend */
  (reply, message, resend) => {
    runtime.csrf_ = reply.csrf;
    const tries = (message.tries ?? 1) + 1;
    return tries > MOST_TRIES ? reply : resend({ ...message, tries });
  };
