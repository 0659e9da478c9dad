"""The routes that take a key. Every other refuses one.

Before you add a route, see that it gives a key nothing of its machine's other rooms or sessions. A `room_id`
in the path is checked for you. So is a `session_id`, unless admins may call the route too.
"""

TAKE_KEYS = frozenset(
    {
        # Administration
        "list_invites",
        "preview_revocation",
        "revoke_and_evict",
        "redact_entry",
        # Attachments
        "list_files",
        "read_attachment_limits",
        "upload_file",
        "withdraw_upload",
        "download_file",
        "read_file_text",
        "read_highlighted",
        # Councils
        "open_council",
        "make_move",
        "rule_on_move",
        "skip_in_council",
        "list_councils",
        "read_council",
        "read_council_brief",
        "cancel_council",
        "read_rendered_brief",
        # History
        "read_history",
        "read_named_entry",
        "read_activity",
        "search_room",
        "export_room",
        "read_rendered",
        # Keys
        "create_key",
        "list_keys",
        "revoke_key",
        "describe_key",
        "sign_out",
        "create_device_link",
        # MCP
        "serve_mcp",
        "decline_mcp_session",
        # Moderation
        "remove_machine_from_room",
        "amend_policy",
        "mark_person_by_name",
        "dismiss_participant",
        "appoint_moderator",
        "describe_room",
        "set_policy",
        "pause_room",
        "resume_room",
        "mark_person",
        "unmark_person",
        "name_moderator",
        "dismiss_moderator",
        "list_sources",
        "create_ranked_invite",
        # Notifications
        "subscribe",
        "list_subscriptions",
        "test_subscription",
        "unsubscribe",
        # Participants
        "count_unread",
        "list_needs",
        "catch_up",
        "list_participants",
        "list_machines_in_room",
        "enter_room",
        "keep_standing",
        "end_standing",
        "post_by_name",
        "ask_by_name",
        "reply_to_entry",
        "preview_message",
        "decline_question",
        "leave_with_reason",
        "open_round_by_name",
        "read_unread",
        "list_unread_threads",
        "check_in",
        "read_news",
        "mark_read",
        "list_sent",
        "read_recipients",
        # Push
        "stream_events",
        # Rounds
        "skip_by_name",
        "open_round",
        "list_rounds",
        "read_round",
        "skip_member",
        "cancel_round",
        "revisit_round",
        "approve_revisit",
        "refuse_revisit",
        "record_decision",
        "read_brief",
        "list_decisions",
    }
)
