const LOOK_MILLISECONDS = 1000;
// OpenCode unloads a folder's plugins after an hour without activity, and nothing could wake it then.
const RENEW_MILLISECONDS = 20 * 60_000;
// For our MCP server to start, and then for its tools to be listed. In a folder with no room it has none.
const [START_MILLISECONDS, LIST_MILLISECONDS] = [20_000, 2000];
const COMPACTED = "session.compaction.ended";

// The session that each open terminal shows, by its process. `terminal.js` writes these files.
function terminals() {
  const shown = new Map();
  for (const pid of existsSync(SETUP.terminals) ? readdirSync(SETUP.terminals) : []) {
    const file = join(SETUP.terminals, pid);
    try {
      process.kill(Number(pid), 0); // It only asks whether the process exists.
      shown.set(pid, readFileSync(file, "utf8"));
    } catch {
      rmSync(file, { force: true });
    }
  }
  return shown;
}

// It runs in OpenCode's server, which may outlast every terminal. So only a terminal keeps an idle session's
// name, and a session that nobody has open is never woken.
async function version2({ location, session, tool, shell, mcp, permission, agent, event, rpc }) {
  // Version 1 calls this too, with less.
  if (!isWanted() || !session?.hook) return;
  const windows = new Windows(location.directory, async (id) => (await session.get({ sessionID: id })).parentID);

  function isOpen(window) {
    const shown = terminals();
    window.terminal = [...shown].find(([, id]) => id === window.id)?.[0] ?? window.terminal;
    return shown.has(window.terminal);
  }

  // Whether it had anything to say. The model gets that before its next step.
  async function tell(moment, sessionID) {
    if ((await windows.rootOf(sessionID)) !== sessionID) return false;
    const window = await windows.working(sessionID, (each) => terminals().get(each.terminal) !== each.id);
    const text = await windows.hook(moment, window);
    if (text) await session.synthetic({ sessionID, text, description: "Council room", resume: false });
    return Boolean(text);
  }

  // OpenCode asks the model without waiting for MCP servers, and a question would come with no tool to answer it.
  let offered;
  async function untilOffered() {
    for (let end = Date.now() + START_MILLISECONDS; Date.now() < end; ) {
      const status = (await mcp.list()).data.find((each) => each.name === SETUP.server)?.status.status;
      if (status === "connected") end = Math.min(end, Date.now() + LIST_MILLISECONDS);
      else if (status && status !== "pending") return;
      if ((await tool.list()).some((each) => each.id.startsWith(ownTool("")))) return;
      await new Promise((done) => setTimeout(done, 100));
    }
  }

  async function beforePrompt({ sessionID }) {
    await Promise.all([tell("prompt", sessionID), (offered ??= guarded(untilOffered)())]);
  }

  const wake = guarded(async (window) => {
    const text = await windows.waking(window);
    if (text && isOpen(window)) await session.prompt({ sessionID: window.id, text });
  });

  async function rest(window) {
    window.isIdle = true;
    window.renewAt = Date.now() + RENEW_MILLISECONDS;
    if (isOpen(window)) wake(window);
    else await windows.end(window);
  }

  async function look(window) {
    if (!isOpen(window) && window.isIdle) await windows.end(window);
    else if (window.isIdle && Date.now() > window.renewAt) {
      window.renewAt = Date.now() + RENEW_MILLISECONDS;
      // Of all that a plugin can do without a turn, only a new session counts as activity there.
      await session.remove({ sessionID: (await session.create({ parentID: window.id })).id });
    }
  }

  async function notice({ type, data }) {
    const window = windows.get(data?.sessionID);
    if (window && type === "session.deleted") await windows.end(window);
    else if (window && type === COMPACTED) await windows.hook("compact", window);
    else if (window && !window.isIdle) await Promise.all([windows.hook("rest", window), rest(window)]);
  }

  async function permit(asked) {
    if (!asked.action.startsWith(ownTool(""))) return;
    const agentID = asked.agent ?? (await session.get({ sessionID: asked.sessionID })).agent;
    // The first rule is OpenCode's own, which allows everything.
    const actions = (await agent.get({ agentID })).data.permissions.slice(1).map((each) => each.action);
    if (actions.some((each) => each.startsWith(SETUP.server))) return;
    if (asked.action === ownTool("moderate") && !actions.includes("*")) asked.effect = "ask";
    if (asked.effect === "ask" && SETUP.allowedTools.map(ownTool).includes(asked.action)) asked.effect = "allow";
  }

  async function beforeTool(call) {
    const root = await windows.rootOf(call.sessionID);
    if (call.tool.startsWith(ownTool(""))) call.input = { ...call.input, [SETUP.sessionArgument]: root };
  }

  // OpenCode names the session only after this hook, so ours is worked out when it is read.
  function beforeShell({ env }) {
    const rootOf = (id) => (windows.parents.get(id) ? rootOf(windows.parents.get(id)) : id);
    const get = () => rootOf(env.OPENCODE_SESSION_ID) ?? "";
    Object.defineProperty(env, SETUP.sessionVariable, { get, enumerable: true, configurable: true });
  }

  async function beforeIdle({ sessionID }) {
    if (!(await tell("stop", sessionID)) && windows.has(sessionID)) await rest(windows.get(sessionID));
  }

  await mcp.transform((all) => all.set(SETUP.server, { type: "local", command: SETUP.bridge, codemode: false }));
  await permission.hook("evaluate", guarded(permit));
  await shell.hook("create.before", beforeShell);
  await tool.hook("execute.before", guarded(beforeTool));
  await tool.hook("execute.after", guarded(({ sessionID }) => tell("tool", sessionID)));
  await session.hook("prompt", guarded(beforePrompt));
  await session.hook("experimental.idle", guarded(beforeIdle));

  // For `relay connect --check`. OpenCode's own list of plugins does not wait for them to load.
  const methods = { loaded: { input: { type: "object" }, output: { type: "boolean" } } };
  await rpc.register({ id: SETUP.server, methods, events: {} }, { loaded: async () => true });

  const unloading = new AbortController();
  const types = ["session.execution.failed", "session.execution.interrupted", "session.deleted", COMPACTED];
  guarded(async () => {
    for await (const each of event.subscribe({ types, signal: unloading.signal })) guarded(notice)(each);
  })();
  const looking = setInterval(() => [...windows.values()].forEach(guarded(look)), LOOK_MILLISECONDS);
  return async () => {
    unloading.abort();
    clearInterval(looking);
    await windows.endAll();
  };
}

export default { id: SETUP.server, server: version1, setup: version2 };
