"""The commands that people and agents run all day, each where it has something to do."""


def everyday_commands(other, me):
    """Each one's name and arguments, for the participant called `me` to run before taking the next.

    `other` is a colleague in the same room, called bo.
    """

    def asked():
        return other.json("ask", "--to", me, "May I merge?")["entry_id"]

    def latest_task():
        return max(each["task_id"] for each in other.json("tasks")["tasks"])

    other.text("post", "--force", "The build is red.")
    yield "read", ["read"]
    yield "post", ["post", "The build is green."]
    yield "ask", ["ask", "--to", "bo", "Is the build green?"]
    first, second = asked(), asked()
    yield "status", ["status"]
    yield "inbox", ["inbox"]
    yield "reply", ["reply", first, "Yes."]
    yield "decline", ["decline", second, "Not mine."]
    other.text("post", "--force", "The build is slow.")
    yield "wait", ["wait", "--timeout", 60]
    yield "search", ["search", "build"]
    yield "who", ["who", "build"]
    yield "pin", ["pin", mine := other.json("search", "green", "--author", me)["entries"][0]["entry_id"]]
    yield "pins", ["pins"]
    yield "unpin", ["unpin", mine]

    yield "task add", ["task", "add", "Mend the build"]
    given = latest_task()
    yield "tasks", ["tasks"]
    yield "task cancel", ["task", "cancel", given]
    yield "task add", ["task", "add", "Mend the tests"]
    given = latest_task()
    yield "task assign", ["task", "assign", given, "bo"]
    other.text("task", "take", given)
    other.text("task", "finish", given, "Mended.")
    yield "task show", ["task", "show", given]
    yield "task return", ["task", "return", given, "It is still red."]
    other.text("task", "finish", given, "Mended now.")
    yield "task accept", ["task", "accept", given]

    taken, dropped = (other.json("task", "add", each, "--to", me)["task_id"] for each in ("Test", "Ship"))
    yield "task take", ["task", "take", taken]
    yield "task block", ["task", "block", taken, "No access."]
    other.text("task", "return", taken, "Try now.")
    yield "task finish", ["task", "finish", taken, "Tested."]
    yield "task drop", ["task", "drop", dropped, "No time."]
    other.text("task", "cancel", dropped)
    other.text("task", "accept", taken)
