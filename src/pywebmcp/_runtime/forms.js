/** Loaded when a page with the API has a form that the server made a tool. */

import { keepFormsPrepared } from "./forms/prepare.js";
import { answerSubmissions } from "./forms/submit.js";
import { watchFilling } from "./forms/values.js";

/** @param {Runtime} runtime */
export default (runtime) => {
  watchFilling();
  answerSubmissions(runtime);
  keepFormsPrepared();
};
