// Notes which session this terminal of OpenCode 2 shows. Its server knows of no terminals.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const LOOK_MILLISECONDS = 200;

function setup({ ui }) {
  const file = join(SETUP.terminals, String(process.pid));
  // It is missing where someone else's copy of this file was checked out.
  if (!existsSync(SETUP.hook[0])) return;
  let noted;
  const looking = setInterval(() => {
    const shown = ui.router.current().sessionID ?? "";
    try {
      if (shown === noted) return;
      mkdirSync(SETUP.terminals, { recursive: true, mode: 0o700 });
      writeFileSync(file, shown);
      noted = shown;
    } catch {
      // The next look tries again.
    }
  }, LOOK_MILLISECONDS);
  return () => {
    clearInterval(looking);
    rmSync(file, { force: true });
  };
}

export default { id: `${SETUP.server}-terminal`, setup };
