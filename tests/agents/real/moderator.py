"""A connected agent that the relay lets moderate, so that only its own approvals stand in the way."""


def let_moderate(team):
    for machine_id in set(team.room.member_ids()) - {team.room.owner.id}:
        team.room.owner.put(f"{team.room.relay_path}/moderators/{machine_id}")
    team.connect("--moderator")
