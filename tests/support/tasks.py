"""A standing participant that gives and does tasks."""

from tests.support.participants import Actor


class Worker(Actor):
    def add(self, content="Cart API", **fields):
        return self.do("tasks", content, **fields)["task_id"]

    def change(self, action, task_id=None, content=None, **fields):
        given = {"action": action, "task_id": task_id, "content": content} | fields
        return self.machine.post(
            f"{self.path}/tasks/change", {k: v for k, v in given.items() if v is not None}
        )

    def task(self, task_id):
        return self.machine.get(f"{self.room.relay_path}/tasks/{task_id}")

    def stands(self, task_id):
        task = self.task(task_id)
        return task["state"], task["holder"]

    def board(self, **query):
        return [
            each["task_id"] for each in self.machine.get(f"{self.room.relay_path}/tasks", **query)["tasks"]
        ]

    def needs(self):
        return [
            each for each in self.machine.get("/relay/v1/needs")["entries"] if each["session_id"] == self.id
        ]

    def concerns(self):
        return {each["task_id"]: each["concern"] for each in self.needs() if each["kind"] == "task"}

    def owed(self):
        return self.unread(scope="owed", pause="ignore")["entries"]

    def pinged(self):
        return [each.get("event", {}).get("type") for each in self.unread(scope="addressed")["entries"]]
