"""Takes, finishes and cancels race on two workers, and the relay is killed among them."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx

from tests.support.builders import make_room
from tests.support.server import RelayProcess
from tests.support.tasks import Worker
from tests.support.waiting import wait_until
from tests.support.workers import bearer, each_worker

TASKS = 24


def test_each_task_has_one_taker_and_its_thread_tells_what_was_answered(scratch, database):
    with RelayProcess(scratch, database, workers=2) as relay, each_worker(relay) as clients:
        room = make_room(relay.api)
        lead, scouts = Worker(room, "lead"), [Worker(room, f"scout-{each}") for each in range(4)]
        task_ids = [lead.add() for _ in range(TASKS)]
        granted, restarted = [], Event()

        def change(client, who, action, task_id):
            key = f"{action} {task_id}"
            body = {"action": action, "task_id": task_id, "content": "So.", "idempotency_key": key}

            def send():
                try:
                    answer = client.post(
                        f"{who.path}/tasks/change", json=body, headers=bearer(who.machine.token)
                    )
                except httpx.TransportError:
                    return None
                return answer.status_code != 503 and answer.status_code

            status = wait_until(send, 120)
            assert status in (200, 409)
            if status == 200:
                granted.append((task_id, action, who.id))
            return status == 200

        def work(place, who):
            client = clients[place % 2]
            for task_id in task_ids:
                # However quick they are, some are left for after the restart.
                assert task_id != task_ids[-4] or restarted.wait(120)
                if who is lead:
                    if task_id in task_ids[::2]:
                        wait_until(lambda: any(each[0] == task_id for each in granted), 120)  # noqa: B023
                        change(client, lead, "cancel", task_id)
                elif change(client, who, "take", task_id):
                    change(client, who, "finish", task_id)

        with ThreadPoolExecutor(5) as threads:
            running = [threads.submit(work, *each) for each in enumerate([*scouts, lead])]
            try:
                wait_until(lambda: len(granted) >= TASKS // 2, 120)
                relay.kill()
                relay.start()
            finally:
                restarted.set()
            for each in running:
                each.result()

        told = {"task.taken": "take", "task.finished": "finish", "task.cancelled": "cancel"}
        for task_id in task_ids:
            _, *thread = lead.machine.get(f"{room.relay_path}/entries", thread_id=task_id, order="oldest")[
                "entries"
            ]
            steps = [(task_id, told[each["event"]["type"]], each["author_session_id"]) for each in thread]
            assert sorted(steps) == sorted(each for each in granted if each[0] == task_id)
            task, actions = lead.task(task_id), [action for _, action, _ in steps]
            assert actions in (["take", "finish"], ["take", "cancel"], ["take", "finish", "cancel"])
            assert task["state"] == ("cancelled" if "cancel" in actions else "review")
            assert task["holder_session_id"] == steps[0][2]
