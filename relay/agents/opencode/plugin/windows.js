// Runs the Council hook at each moment of a session, and puts what it prints before the model.
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";

const HOOK_MILLISECONDS = 10_000;

// The interpreter is missing where someone else's copy of this file was checked out.
const isWanted = () => !process.env[SETUP.onCallVariable] && existsSync(SETUP.hook[0]);
const ownTool = (name) => `${SETUP.server}_${name}`;

// What a plugin throws would fail the agent's own work.
const guarded = (each) => (...given) => each(...given).catch(() => {});

// The sessions that hold a name, by id. A subagent's is never among them.
class Windows extends Map {
  parents = new Map();

  constructor(folder, parentOf) {
    super();
    Object.assign(this, { folder, parentOf });
  }

  async rootOf(id) {
    if (!this.parents.has(id)) this.parents.set(id, await this.parentOf(id));
    return this.parents.get(id) ? this.rootOf(this.parents.get(id)) : id;
  }

  run(moment, session, options = { timeout: HOOK_MILLISECONDS }) {
    return new Promise((resolve) => {
      const [program, ...rest] = SETUP.hook;
      const child = execFile(program, rest, options, (error, said) => resolve(error ? "" : said));
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ moment, session, folder: this.folder }));
    }).catch(() => "");
  }

  // The window's news, if its files show that nothing in it is new. `hook.py` would find the same.
  oldNews(session) {
    const base = join(SETUP.hook.at(-1), "agents", `opencode-${encodeURIComponent(session)}`);
    const read = (kind) => JSON.parse(readFileSync(`${base}.${kind}`, "utf8"));
    try {
      const [now, news, { open, introduced, shown, pinned = 0 }] = [new Date(), read("news"), read("window")];
      if (Math.abs(now - statSync(`${base}.news`).mtimeMs) >= SETUP.newsKeepsSeconds * 1000) return;
      if (!open || !introduced || news.entries.some((each) => !shown.includes(each.entry_id))) return;
      if (news.pins?.some((each) => each.pin_id > pinned) || existsSync(`${base}.notices`)) return;
      utimesSync(`${base}.window`, now, now);
      rmSync(`${base}.idle`, { force: true });
      return news;
    } catch {
      // The hook decides.
    }
  }

  // In turn, because OpenCode does not wait for what an event starts.
  hook(moment, window) {
    const told = () => (moment === "tool" && this.oldNews(window.id) ? "" : this.run(moment, window.id));
    return (window.last = window.last.then(told));
  }

  // A new one first ends the idle ones that its user `hasLeft`, so that it can have their name.
  async working(id, hasLeft) {
    if (!this.has(id)) {
      const left = [...this.values()].filter((each) => each.isIdle && hasLeft(each));
      const window = { id, last: Promise.all(left.map((each) => this.end(each))) };
      this.set(id, window).hook("start", window);
    }
    const window = this.get(id);
    window.waker?.abort();
    window.isIdle = false;
    return window;
  }

  // The prompt that is to wake it, once there is a reason.
  async waking(window) {
    if (!SETUP.wake || !window.isIdle || !this.has(window.id)) return "";
    window.waker = new AbortController();
    return this.run("idle", window.id, { signal: window.waker.signal });
  }

  end(window) {
    this.delete(window.id);
    window.waker?.abort();
    return this.hook("end", window);
  }

  endAll() {
    return Promise.all([...this.values()].map((each) => this.end(each)));
  }
}
