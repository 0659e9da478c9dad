"""A program in a terminal, on a tmux server of its own."""

import subprocess
import time

from tests.deploy.shipped import program


class Terminal:
    def __init__(self, socket, command, folder, environment):
        self._tmux = [program("tmux"), "-u", "-f", "/dev/null", "-S", str(socket)]
        self._environment = environment
        # The pane stays, so that a failure can show the program's last words.
        self._run(
            *("set", "-g", "remain-on-exit", "on", ";"),
            *("new-session", "-d", "-x", "200", "-y", "50", "-c", str(folder), *command),
        )

    def _run(self, *arguments):
        command = [*self._tmux, *arguments]
        return subprocess.check_output(command, env=self._environment, stdin=subprocess.DEVNULL, text=True)

    @property
    def screen(self):
        return self._run("capture-pane", "-p", "-J")

    @property
    def running(self):
        return self._run("display", "-p", "#{pane_dead}").strip() == "0"

    def _wait(self, condition, what, timeout):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"Waited {timeout} s for {what}:\n{self.screen}"
            time.sleep(0.2)

    def wait_for(self, words, timeout=120):
        self._wait(lambda: words in self.screen, repr(words), timeout)

    def press(self, *keys):
        """Keys by tmux's names, such as `Enter`, `Escape` and `C-c`."""
        self._run("send-keys", *keys)

    def type(self, line):
        """Type one short line and send it."""
        before = self.screen.count(line)
        self._run("send-keys", "-l", "--", line)
        self._wait(lambda: self.screen.count(line) > before, f"the echo of {line!r}", 60)
        # Agents take an Enter right after other keys for part of a paste.
        time.sleep(0.5)

        def sent():
            self.press("Enter")
            time.sleep(0.5)
            # Gemini CLI keeps the cursor elsewhere, and marks its input with a star.
            return not self.running or (line not in self._cursor_line() and f" * {line}" not in self.screen)

        # Gemini CLI can miss an Enter while it is starting.
        self._wait(sent, f"{line!r} to be sent", 60)

    def _cursor_line(self):
        row = self._run("display", "-p", "#{cursor_y}").strip()
        return self._run("capture-pane", "-p", "-S", row, "-E", row)

    def quit(self):
        self.type("/quit")
        self._wait(lambda: not self.running, "the program to end", 60)
