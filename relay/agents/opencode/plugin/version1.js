// `opencode run` exits as soon as its session is idle, so nothing can prompt it then.
const IS_HEADLESS = process.argv.includes("run");

async function version1({ client, directory }) {
  if (!isWanted()) return {};
  const windows = new Windows(directory, async (id) => (await client.session.get({ path: { id } })).data.parentID);

  // As the last prompt was made, or a session that only plans would begin to write.
  function prompt(method, window, parts, more) {
    return client.session[method]({ path: { id: window.id }, body: { ...window.manner, parts, ...more } });
  }

  async function rest(window) {
    if (window.isIdle) return;
    window.isIdle = true;
    window.gate = undefined;
    // A turn that ends with no text has passed no gate. One that failed or was interrupted needs none.
    let text = await windows.hook(IS_HEADLESS || window.hasFailed ? "rest" : "stop", window);
    if (text) return prompt("promptAsync", window, [{ type: "text", text, synthetic: true }]);
    text = !IS_HEADLESS && (await windows.waking(window));
    if (text) await prompt("promptAsync", window, [{ type: "text", text }]);
  }

  function permit(rules) {
    if (Object.keys(rules).some((each) => each.startsWith(SETUP.server))) return rules;
    if (rules["*"] === undefined) return { ...rules, [ownTool("moderate")]: "ask" };
    if (rules["*"] !== "ask") return rules;
    return { ...rules, ...Object.fromEntries(SETUP.allowedTools.map((tool) => [ownTool(tool), "allow"])) };
  }

  const hooks = {
    async config(config) {
      config.mcp = { ...config.mcp, [SETUP.server]: { type: "local", command: SETUP.bridge } };
      const rules = config.permission ?? {};
      config.permission = permit(typeof rules === "string" ? { "*": rules } : rules);
    },

    async "chat.message"({ sessionID: id, variant }, { message, parts }) {
      if (parts.some((each) => each.metadata?.councilGate) || (await windows.rootOf(id)) !== id) return;
      // OpenCode never says that its user has left a session. Turning to another is the sign.
      const window = await windows.working(id, () => true);
      const { agent, model, system, format } = message;
      window.manner = { agent, model, variant, system, format };
      window.hasFailed = false;
      window.reminded ??= new Set();
      const text = await windows.hook("prompt", window);
      // Parts are sorted by id.
      const place = { id: `${parts.at(-1)?.id ?? `prt_${message.id}`}c`, sessionID: id, messageID: message.id };
      if (text) parts.push({ ...place, type: "text", text, synthetic: true });
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env[SETUP.sessionVariable] = await windows.rootOf(sessionID);
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (tool.startsWith(`${SETUP.server}_`)) args[SETUP.sessionArgument] = await windows.rootOf(sessionID);
    },

    async "tool.execute.after"({ sessionID }, result) {
      const text = result && windows.has(sessionID) && (await windows.hook("tool", windows.get(sessionID)));
      if (!text) return;
      // The end of a long MCP result is yet to be cut off.
      if (Array.isArray(result.content)) result.content.unshift({ type: "text", text });
      else result.output += `\n\n${text}`;
    },

    // The last moment at which a turn can be kept going, though a tool call may still follow this text. So
    // it only adds a message that nobody sees, which is enough for OpenCode to ask the model again.
    async "experimental.text.complete"({ sessionID }) {
      const window = windows.get(sessionID);
      if (!window || window.gate) return;
      // Asking the relay takes time, and a terminal's stop will ask in any case.
      if (!IS_HEADLESS && windows.oldNews(sessionID)?.owed.length === 0) return;
      const reminder = await windows.hook("pause", window);
      // The hook may have failed to note that it kept the turn, and nothing else limits this.
      if (!reminder || window.reminded.has(reminder)) return;
      const added = await prompt("prompt", window, [gatePart("")], { noReply: true });
      window.gate = { id: added.data.info.id, reminder };
    },

    // Just before the model is asked, it is known whether that text was meant to be the last.
    async "experimental.chat.messages.transform"(_, { messages }) {
      // A model would imitate the argument that we added.
      const inputs = messages.flatMap((each) => each.parts).map((each) => each.state?.input);
      for (const input of inputs) delete input?.[SETUP.sessionArgument];
      const window = windows.get(messages.at(-1)?.info.sessionID);
      if (!window?.gate) return;
      const { id, reminder } = window.gate;
      window.gate = undefined;
      const [answer, gate] = messages.slice(-2);
      if (gate?.info.id !== id || answer.parts.some((each) => each.type === "tool")) return;
      window.reminded.add(reminder);
      const text = (await windows.hook("stop", window)) || reminder;
      const filled = await prompt("prompt", window, [gatePart(text)], { noReply: true, messageID: id });
      gate.parts.push(...filled.data.parts);
    },

    async event({ event: { type, properties } }) {
      const window = windows.get(properties?.sessionID ?? properties?.info?.id);
      if (!window) return;
      if (type === "session.error") window.hasFailed = true;
      else if (type === "session.compacted") await windows.hook("compact", window);
      else if (type === "session.idle") await rest(window);
      else if (type === "session.deleted") await windows.end(window);
    },

    async dispose() {
      await windows.endAll();
    },
  };

  return Object.fromEntries(Object.entries(hooks).map(([name, each]) => [name, guarded(each)]));
}

function gatePart(text) {
  return { type: "text", text, synthetic: true, ignored: !text, metadata: { councilGate: true } };
}
