/** Runs in every frame that the Python client watches, and holds the methods that it calls. */

import { packed } from "./answers.js";
import { execute } from "./executing.js";
import { arrival, departure } from "./leaving.js";
import { hasForms, list, markStale, push, report, seesAll, tools } from "./listing.js";
import { calls, channel, nextTasks, root } from "./page.js";
import { passOn } from "./prompts.js";

/** @param {number} id @param {number} ms @param {string} known */
const wait = async (id, ms, known) => {
  const call = calls.get(id);
  if (!call) return JSON.stringify({ gone: true });
  call.prompt = undefined;
  /** @type {any} */
  let timer;
  const outcome = await new Promise((wake) => {
    call.wake = wake;
    call.ended.then(wake);
    timer = setTimeout(wake, ms, { timedOut: true });
  });
  clearTimeout(timer);
  call.wake = undefined;
  if (outcome.timedOut) call.controller.abort();
  if (!outcome.prompt) calls.delete(id);
  departure.unheard = outcome.answer ? { id, ...outcome } : undefined;
  if (!departure.isLeaving && !outcome.prompt) {
    // A change that was asked for just now has not yet fired its event.
    const mayHaveChanged = !tools.get(call.name)?.annotations?.readOnlyHint;
    if (mayHaveChanged || document.forms.length) await nextTasks();
    if (mayHaveChanged && (!seesAll || hasForms())) markStale();
    if (!departure.isLeaving) await list();
  }
  if (!departure.isLeaving) departure.unheard = undefined;
  return packed({ ...outcome, isLeaving: departure.isLeaving, report: report(known) });
};

root[Symbol.for(channel)] = {
  /** @param {string} known */
  async look(known) {
    departure.unheard = undefined;
    await nextTasks();
    markStale();
    await list();
    return JSON.stringify({ report: report(known) });
  },

  /** @param {number} id @param {string} name @param {string} json @param {number} ms @param {string} known */
  async call(id, name, json, ms, known) {
    await list();
    const tool = tools.get(name);
    if (!tool) return JSON.stringify({ gone: true, report: report(known) });
    departure.isLeaving = false;
    const controller = new AbortController();
    const { promise: ended, resolve: end } = Promise.withResolvers();
    calls.set(id, { name, controller, ended, end });
    execute(id, tool, json, controller.signal).then(end);
    return wait(id, ms, known);
  },

  wait,

  /** Pass on what a person said, then wait. @param {number} id @param {boolean} yes @param {number} ms @param {string} known */
  answer(id, yes, ms, known) {
    const call = calls.get(id);
    const kind = call?.prompt?.kind;
    const waiting = wait(id, ms, known);
    passOn(call, kind, yes);
    return waiting;
  },

  /** @param {number} id */
  cancel(id) {
    calls.get(id)?.controller.abort();
    calls.delete(id);
    return "{}";
  },

  arrival,
};

push();
