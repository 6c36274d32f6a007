// The retrain button, the progress of the job in hand, and the list of recent jobs.

import { href } from "../address.js";
import { fill, h } from "../dom.js";
import { MISSING, duration } from "../format.js";
import { action, badge, empty, notice, table, when } from "../parts.js";

const BUSY_POLL_MS = 400;
const IDLE_POLL_MS = 3_000;
const PATIENCE_MS = 10_000; // a running trainer takes a job well within this
const JOBS_LISTED = 5;

const isOpen = (job) => job.state === "queued" || job.state === "running";

/** Follow the jobs until `signal`. `onEnded` hears when one ends. */
export function retraining({ api, signal }, firstJobs, onEnded) {
  const [messages, outage, history] = [h("div.messages"), h("div.messages"), h("div")];
  const [stage, share] = [h("span"), h("span.muted")];
  const meter = h("progress", { "aria-label": "Retraining" });
  const cancel = action("button", "Cancel", messages, () => api.post(`admin/jobs/${current.job}/cancel`).then(poll));
  const progress = h("div.card.progress", h("div", h("p", stage, share), meter), cancel);
  const button = action("button.primary", "Retrain", messages, async () => {
    if (current) return;
    awaited.add((await api.post("admin/retrain")).job);
    await poll();
  });
  const awaited = new Set();
  let current, timer, listed;
  let newest = firstJobs[0]?.job ?? 0;

  async function poll() {
    try {
      const { jobs } = await api.get("admin/jobs");
      fill(outage);
      show(jobs);
    } catch (error) {
      if (!outage.firstChild) fill(outage, notice("bad", `This page is out of date: ${error.message}`));
    }
    schedule();
  }

  function schedule() {
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(poll, current ? BUSY_POLL_MS : IDLE_POLL_MS);
  }

  function show(jobs) {
    for (const job of jobs.toReversed()) {
      if (isOpen(job) || job.job > newest) awaited.add(job.job);
      if (!isOpen(job) && awaited.delete(job.job)) {
        fill(messages, outcome(job));
        onEnded();
      }
    }
    newest = Math.max(newest, jobs[0]?.job ?? 0);
    current = jobs.findLast(isOpen);
    if (!current && progress.contains(document.activeElement)) button.focus();
    progress.hidden = !current;
    button.ariaDisabled = Boolean(current);
    if (current) {
      fill(stage, activity(current));
      fill(share, current.state === "running" && `${Math.round(100 * current.progress)}%`);
      meter.value = current.progress;
    }
    const list = jobList(jobs.slice(0, JOBS_LISTED));
    if (list.textContent !== listed) fill(history, list); // or a link in it would lose the focus at each poll
    listed = list.textContent;
  }

  show(firstJobs);
  schedule();
  return { button, status: [outage, progress, messages], history };
}

function activity(job) {
  if (job.state === "running") return job.stage ? `Retraining: ${job.stage}` : "Retraining";
  if (Date.now() - new Date(job.created) < PATIENCE_MS) return "Waiting for a trainer";
  return ["No trainer has taken the job yet. If none is running, start one with ", h("code", "penchant trainer"), "."];
}

function outcome(job) {
  const link = job.version && h("a.button", { href: href("models", { version: job.version }) }, `See ${job.version}`);
  if (job.state === "succeeded") return notice("good", `Retraining made ${job.version}`, link);
  if (job.state === "rejected") return notice("bad", `The quality gate rejected ${job.version}: ${job.error}`, link);
  if (job.state === "failed") return notice("bad", `Retraining failed: ${job.error}`);
  return notice("warning", "Retraining was cancelled");
}

function jobList(jobs) {
  if (jobs.length === 0) return empty("No jobs yet", "Retrain starts one, and so does the schedule");
  const result = ({ version, state, error }) =>
    version ? h("a", { href: href("models", { version }) }, version) : state === "failed" ? h("small", error) : MISSING;
  const took = ({ started, finished }) =>
    started && finished ? duration((new Date(finished) - new Date(started)) / 1000) : MISSING;
  return table(
    [
      ["Job", (job) => job.job],
      ["State", (job) => badge(job.state)],
      ["Result", result, "wrapping"],
      ["Started by", (job) => (job.automatic ? "schedule" : "request"), "extra"],
      ["Took", took, "numeric extra"],
      ["Queued", (job) => when(job.created), "numeric"],
    ],
    jobs,
  );
}
