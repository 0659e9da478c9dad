// No hook of Copilot CLI can start a turn, so this extension waits beside an idle session and prompts it.

import { execFile } from "node:child_process";
import { joinSession } from "@github/copilot-sdk/extension";

const session = await joinSession({});
const running = new Set();
let hasFailed = false;

/** What our hook prints. Its failure is never the agent's. */
function hook(moment) {
  return new Promise((resolve) => {
    const [program, ...words] = HOOK;
    const child = execFile(program, [...words, moment], { windowsHide: true }, (error, said) => {
      running.delete(child);
      resolve(error ? "" : said);
    });
    running.add(child);
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ sessionId: session.sessionId, cwd: process.cwd() }));
  });
}

session.on("session.error", () => {
  hasFailed = true;
});

session.on("session.idle", async (event) => {
  // A headless run shows no dialogs, and is about to exit.
  if (event.agentId || !session.capabilities.ui?.elicitation) return;
  // Such a turn ends without the hook of a stop.
  const wasCutShort = event.data.aborted || hasFailed;
  hasFailed = false;
  if (wasCutShort) await hook("rest");
  const prompt = await hook("idle");
  if (prompt) await session.send({ prompt });
});

process.on("SIGTERM", () => process.exit());
process.on("exit", () => running.forEach((child) => child.kill()));
