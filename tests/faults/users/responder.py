"""An agent on call, under a supervisor that starts it again when it is killed."""

from tests.faults.users.user import PATIENCE, User
from tests.support.waiting import wait_until


class Responder(User):
    name = "oncall"
    process = None

    def running(self):
        """It may fail to start during a fault. Once on call, only a kill may end it."""
        log = self.folder / "log"
        if self.process and self.process.poll() is None:
            return "Ctrl-C" in log.read_text()
        assert not self.process or self.process.returncode < 0 or "Ctrl-C" not in log.read_text(), (
            log.read_text()
        )
        with log.open("w") as file:
            words = ["agent", "--as", self.name, "--per-hour", 10_000, "--", "sed", "s/oncall/answer/"]
            self.process = self.start("-m", "relay", *words, stdout=file, stderr=file)
        return False

    def answers(self, cut, fault):
        wait_until(self.running, PATIENCE)
        with self.suffering(cut, fault):
            asked = [self.peer.ask(self.text(), self.name) for _ in range(3)]
            for question in asked:
                self.account.meant[question.content.replace("oncall", "answer")] += 1
                self.see(question.content)  # Its answer is the proof.
            while any(self.peer.question(each.entry_id, timeout=1).is_open for each in asked):
                wait_until(self.running, PATIENCE)

    def killed(self):
        self.answers(self.cut(among=15, also=lambda: self.process.kill()), "killed")

    def killed_as_it_answers(self):
        self.answers(self.cut(among=3, marked=b"/reply ", also=lambda: self.process.kill()), "killed")

    def cut_off(self):
        self.answers(self.cut(among=15), "cut off")

    def cut_off_as_it_answers(self):
        self.answers(self.cut(among=3, marked=b"/reply "), "cut off")

    episodes = (killed, killed_as_it_answers, cut_off, cut_off_as_it_answers)

    def bury_the_owed(self):
        """It leaves none."""

    def list_owed(self):
        return set()
