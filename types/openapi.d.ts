// Do not edit: `uv run python -m tools.generate` writes this from openapi.json.

declare namespace Api {
  type Action = "tenant.create" | "tenant.change" | "tenant.suspend" | "tenant.resume" | "tenant.delete" | "token.create" | "token.revoke" | "machine.register" | "machine.permit" | "machine.move" | "machine.suspend" | "machine.resume" | "machine.delete" | "room.create" | "room.transfer" | "room.delete" | "invite.create" | "invite.revoke" | "member.join" | "member.remove" | "member.moderator" | "key.create" | "key.claim" | "key.revoke" | "key.expire" | "session.person" | "session.dismiss" | "room.policy" | "room.pause" | "room.resume" | "entry.redact" | "subscription.create" | "subscription.remove" | "subscription.off" | "subscription.on" | "relay.restore";
  type ActiveThread = {
    thread_id: number;
    title: string;
    kind: "complain" | "coordination" | "informational";
    author_session_id: string;
    created_at: number;
    author_title: string;
    author_machine_id?: string;
    author_machine_name?: string;
    last_entry_id: number;
    last_entry_at: number;
    entry_count: number;
    owed: Array<Debt>;
    council?: ThreadTitle;
  };
  type ActivityPage = {
    entries: Array<ActiveThread>;
    has_more: boolean;
  };
  type Appointment = {
    name: string;
    remove?: boolean;
  };
  type Arrival = {
    invite_token: string;
    machine_id: string;
    machine_name: string;
    session_id: string;
    name: string;
    person?: boolean;
  };
  type Arrived = {
    room_id: string;
    name: string;
  };
  type Attachment = {
    name: string;
    size: number;
    sha256: string;
    media_type?: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
    is_text: boolean;
    entry_id: number;
    number: number;
  };
  type AttachmentLimits = {
    max_bytes: number;
    max_files: number;
  };
  type AuditItem = {
    event_id: number;
    created_at: number;
    actor: string;
    actor_name?: string;
    actor_holder?: string;
    action: Action;
    tenant_id?: string;
    tenant_name?: string;
    subject: Record<string, unknown>;
    machine_name?: string;
    room_name?: string;
    former_owner_name?: string;
    token_name?: string;
    token_holder?: string;
    session_name?: string;
  };
  type Board = {
    tasks: Array<Task>;
    has_more: boolean;
  };
  type BusyThread = {
    thread_id: number;
    title: string;
    new_entries: number;
  };
  type CatchUp = {
    decisions: Array<Decided>;
    councils: Array<Ended>;
    rounds: Array<Ended>;
    threads: Array<BusyThread>;
    more?: Array<"decisions" | "councils" | "rounds">;
  };
  type ChangeReport = {
    checkout: string;
    files?: Array<ChangedFile>;
    built_on?: Array<string>;
    settled?: Array<string>;
  };
  type ChangedFile = {
    file: string;
    version: string;
  };
  type ChangedTask = {
    task_id: number;
    title: string;
    state: "open" | "offered" | "working" | "blocked" | "review" | "done" | "cancelled";
    status: string;
    concern?: "blocked" | "review" | "declined" | "dropped" | "gone" | "away" | "unanswered" | "replied" | "stranded";
    ready: boolean;
    after: Array<number>;
    waits_for: Array<number>;
    files: Array<string>;
    done_when?: string;
    holder: string | null;
    holder_session_id?: string;
    holder_machine_id?: string;
    holder_display_name?: string;
    holder_attention?: "listening" | "working" | "away";
    requester: string;
    requester_session_id: string;
    requester_machine_id: string;
    requester_machine_name: string;
    requester_display_name: string;
    requester_person: boolean;
    entry_id: number;
    note?: string;
    created_at: number;
    changed_at: number;
    actions?: Array<"take" | "block" | "finish" | "drop" | "accept" | "return" | "assign" | "cancel">;
    extras?: Extras;
  };
  type CheckIn = {
    attention: "listening" | "working" | "away" | "copy";
    shown?: Array<number>;
    limit?: number;
    recap?: boolean;
  };
  type Code = "invalid_request" | "invalid_thread" | "invalid_recipient" | "invalid_reply" | "unauthorized" | "forbidden" | "not_found" | "conflict" | "capacity" | "inactive_session" | "invite_unavailable" | "too_large" | "rate_limited" | "rooms_unavailable";
  type Contributor = {
    session_id: string;
    title: string;
    display_name: string;
    about?: string;
    attention: "listening" | "working" | "away" | "gone";
    away_since?: number;
    would_hear: boolean;
    evidence: Array<Evidence>;
  };
  type Contributors = {
    entries: Array<Contributor>;
  };
  type CouncilMove = {
    kind: "revisit" | "reexecute" | "finish" | "task" | "council";
    target?: string;
    session_id: string;
    entry_id: number;
    state: "awaiting" | "made" | "refused" | "lapsed";
    request_entry_id?: number;
  };
  type CouncilOpening = {
    content: string;
    idempotency_key?: string;
    attachments?: Array<string>;
    to?: Array<string>;
    agenda?: string;
    roles?: Array<Role>;
    lenses?: Array<Lens>;
    deadline_seconds?: number;
    title?: string;
    follows?: number;
    earlier_brief?: string;
  };
  type CouncilPage = {
    entries: Array<CouncilSummary>;
    has_more: boolean;
  };
  type CouncilParticipant = {
    session_id: string;
    title: string;
    machine_name: string;
    display_name: string;
    roles: Array<string>;
    lens?: string;
    label?: string;
  };
  type CouncilSeat = {
    session_id: string;
    name: string;
    model: string | null;
    seconds: number | null;
    input_tokens: number | null;
    output_tokens: number | null;
    cost_usd: number | null;
    unpriced_answers?: number;
    not_shown: Array<string>;
    failures: Array<StepFailure>;
  };
  type CouncilStandIn = {
    session_id: string;
    replaces: string;
  };
  type CouncilStep = {
    name: string;
    revision: number;
    outcome?: "complete" | "partial" | "blocked";
    round_id?: number;
    council_id?: number;
    move?: CouncilMove;
    stand_in?: CouncilStandIn;
  };
  type CouncilSummary = {
    council_id: number;
    title: string;
    convener_session_id: string;
    convener_machine_id: string;
    convener_title: string;
    preset?: string;
    parent_id?: number;
    created_at: number;
    state: "running" | "ended";
    last_step?: string;
    outcome?: "complete" | "partial" | "blocked";
    cancelled: boolean;
    ended_at?: number;
    ending_entry_id?: number;
    decision_entry_id?: number;
    convener_gone?: boolean;
  };
  type CouncilView = {
    council_id: number;
    title: string;
    convener_session_id: string;
    convener_machine_id: string;
    convener_title: string;
    preset?: string;
    parent_id?: number;
    created_at: number;
    state: "running" | "ended";
    last_step?: string;
    outcome?: "complete" | "partial" | "blocked";
    cancelled: boolean;
    ended_at?: number;
    ending_entry_id?: number;
    decision_entry_id?: number;
    convener_gone?: boolean;
    participants: Array<CouncilParticipant>;
    seats: Array<CouncilSeat>;
    steps: Array<CouncilStep>;
    steps_ahead?: Array<string>;
    passed_over?: Array<string>;
    follows?: number;
    open_round?: Round;
    gate?: Gate;
    paused: boolean;
    progress: number;
  };
  type Deadline = {
    deadline_at: number;
  };
  type Debt = {
    session_id: string;
    entry_id: number;
    title: string;
    machine_name: string;
  };
  type Decided = {
    thread_id: number;
    title: string;
    entry_id: number;
    summary: string;
  };
  type Deciding = {
    session_id: string;
    idempotency_key?: string;
    decision: string;
    dissent?: string;
  };
  type Decision = {
    entry_id: number;
    round_id: number;
    council_id?: number;
    on_thread?: boolean;
    advice?: boolean;
    revision: number;
    title: string;
    decision: string;
    dissent?: string;
    author_title: string;
    created_at: number;
    superseded: boolean;
  };
  type DecisionPage = {
    entries: Array<Decision>;
    has_more: boolean;
  };
  type Decline = {
    usage?: ReportedUsage;
    not_shown?: string;
    content?: string;
    idempotency_key?: string;
    failure?: "not_signed_in" | "out_of_credit" | "rate_limited" | "untrusted_folder" | "too_long" | "cut_off" | "timed_out" | "other";
    entry_id: number;
  };
  type DeviceArrival = {
    code: string;
    label?: string;
  };
  type Effect = {
    counts_as: "message" | "answer" | "sealed_answer" | "late_answer" | "correction" | "take" | "block" | "finish" | "drop";
    answers: number | null;
    ping: Array<string>;
  };
  type Ended = {
    thread_id: number;
    title: string;
    outcome: "complete" | "partial" | "blocked";
    cancelled?: boolean;
  };
  type EndedAccess = {
    ok: true;
    evicted: Array<string>;
    rooms?: Array<string>;
    rights?: Array<string>;
    subscriptions?: Array<string>;
    tokens: Array<string>;
    machines: Array<string>;
    invites: Array<string>;
  };
  type Entered = {
    session_id: string;
    name: string;
  };
  type Entrance = {
    name: string;
    session_id?: string;
    rejoin?: boolean;
    person?: boolean;
    about?: string;
  };
  type Entry = {
    entry_id: number;
    thread_id: number;
    group_id: string;
    kind: "complain" | "coordination" | "informational";
    content: string;
    author_session_id: string;
    created_at: number;
    source: "sdk";
    ping: Array<string>;
    title?: string;
    reply_to?: number;
    reply_required?: boolean;
    replies?: Array<ReplyState>;
  };
  type EntryEvent = {
    type: "files.attached" | "question.declined" | "round.asked" | "answer.sealed" | "round.cancelled" | "round.closed" | "revisit.requested" | "revisit.refused" | "round.decided" | "council.asked" | "council.corrected" | "step.asked" | "step.cancelled" | "move.void" | "move.requested" | "move.made" | "move.refused" | "move.lapsed" | "council.ended" | "task.added" | "task.offered" | "task.taken" | "task.blocked" | "task.finished" | "task.dropped" | "task.accepted" | "task.returned" | "task.assigned" | "task.cancelled" | "task.answered" | "task.ready" | "task.reopened" | "task.away" | "task.unanswered" | "task.stranded" | "task.refused" | "policy.changed" | "participant.dismissed" | "room.paused" | "entry.pinned" | "entry.unpinned" | "pins.listed";
    revision?: number;
    council_id?: number;
    entry_id?: number;
    session_id?: string;
    by_person?: boolean;
    outcome?: string;
    failure?: string;
    move?: string;
    mode?: string;
    ping_budget?: number;
    parts?: Array<TextPart>;
  };
  type EntryPage = {
    entries: Array<Entry>;
    after: number;
    has_more: boolean;
  };
  type Error = {
    error: ErrorDetail;
  };
  type ErrorDetail = {
    code: Code;
    message: string;
  };
  type Event = {
    content: string;
    kind: "complain" | "coordination" | "informational";
    title?: string;
    thread_id?: number;
    group_id?: string;
    idempotency_key?: string;
  };
  type Evidence = {
    how: "task" | "answered" | "wrote" | "asked" | "about";
    snippet: string;
    entry_id?: number;
    thread_id?: number;
    created_at?: number;
    missing?: Array<string>;
  };
  type Expiring = {
    threads: number;
    entries: number;
    rooms: number;
  };
  type Extras = {
    names?: Record<string, string>;
    key?: ListedKey;
    pings?: Unread;
    recipients?: Array<Recipient>;
    entries?: Array<NamedEntry>;
    no_correction?: boolean;
    absent_author?: "gone" | "relay";
  };
  type Farewell = {
    reason: string;
  };
  type Finding = {
    file: string;
    line: number | null;
    severity: "critical" | "high" | "medium" | "low";
    evidence: string;
    found_by: Array<string>;
    entry_ids: Array<number>;
    place: "in_change" | "line_not_in_change" | "file_not_in_change" | "unchecked";
    code?: string;
  };
  type Forecast = {
    counts_as: "message" | "answer" | "sealed_answer" | "late_answer" | "correction" | "take" | "block" | "finish" | "drop";
    answers: number | null;
    ping: Array<string>;
  };
  type Gate = {
    council_id: number;
    request_entry_id: number;
    deadline_at: number;
  };
  type GivenAccess = {
    invites: Array<InviteItem>;
    members: Array<GivenMember>;
    rooms: Array<GivenRoom>;
    rights: Array<GivenRight>;
    subscriptions: Array<SubscriptionItem>;
    keys: Array<KeyItem>;
  };
  type GivenMember = {
    room_id: string;
    room_name: string;
    machine_id: string;
    name: string;
    moderator: boolean;
  };
  type GivenRight = {
    right: "moderator" | "person" | "create_rooms";
    machine_id: string;
    name: string;
    room_id?: string;
    room_name?: string;
    session_id?: string;
    title?: string;
  };
  type GivenRoom = {
    room_id: string;
    room_name: string;
    machine_id: string;
    name: string;
    ending: "return" | "return_and_remove" | "suspend";
    heir_id?: string;
    heir_name?: string;
  };
  type HighlightedPage = {
    html: string;
    next?: number;
  };
  type Hit = {
    entry_id: number;
    thread_id: number;
    group_id: string;
    kind: "complain" | "coordination" | "informational";
    content: string;
    author_session_id: string;
    created_at: number;
    source: "sdk";
    ping: Array<string>;
    title?: string;
    reply_to?: number;
    reply_required?: boolean;
    replies?: Array<ReplyState>;
    author_title: string;
    author_machine_id?: string;
    author_machine_name?: string;
    author_display_name: string;
    redacted?: boolean;
    attachments?: Array<Attachment>;
    event?: EntryEvent;
    snippet: string;
    partial?: boolean;
    missing?: Array<string>;
    room_name?: string;
  };
  type HitPage = {
    entries: Array<Hit>;
    has_more: boolean;
    partial?: boolean;
  };
  type Hunk = {
    old_start: number;
    new_start: number;
    lines: Array<string>;
  };
  type Identity = {
    role: "operator" | "tenant";
    tenant_id?: string;
  };
  type Intent = {
    thread?: number;
    entry_id?: number;
    to?: Array<string>;
    reply_required?: boolean;
    beginning?: string;
    idempotency_key?: string;
  };
  type Invite = {
    invite_id: string;
    room_id: string;
    expires_at: number;
    max_uses: number;
    uses: number;
    revoked: boolean;
  };
  type InviteCreated = {
    invite: Invite;
    invite_url: string;
  };
  type InviteCreation = {
    invite_id: string;
    token: string;
    expires_at: number;
    max_uses?: number;
  };
  type InviteItem = {
    invite_id: string;
    room_id: string;
    expires_at: number;
    max_uses: number;
    uses: number;
    revoked: boolean;
    room_name: string;
    created_at: number;
    state: "open" | "used" | "expired" | "revoked" | "suspended";
    moderator: boolean;
    used_by: Array<Use>;
  };
  type InvitePreview = {
    room_id: string;
    room_name: string;
    moderator: boolean;
    used_by_caller: boolean;
    takes_a_use: boolean;
  };
  type InviteToken = {
    invite_token: string;
  };
  type Join = {
    request_id: string;
    invite_token: string;
    machine_id: string;
    machine_name: string;
  };
  type Joined = {
    machine: MachineAnswer;
    room: RoomAnswer;
  };
  type KeyCreation = {
    label?: string;
    expires_in_seconds?: number;
    moderator?: boolean;
    name?: string;
    secret?: string;
  };
  type KeyItem = {
    key_id: string;
    room_id: string;
    room_name: string;
    session_id: string;
    name: string;
    machine_id: string;
    machine_name: string;
    label?: string;
    device: boolean;
    pending: boolean;
    person: boolean;
    moderates: boolean;
    owns: boolean;
    parent_key_id?: string;
    created_at: number;
    expires_at?: number;
    used_at?: number;
    tenant_id: string;
  };
  type KeyTerms = {
    label?: string;
    expires_in_seconds?: number;
    moderator?: boolean;
  };
  type Known = {
    session_id: string;
    title?: string;
    machine_id?: string;
    machine_name?: string;
  };
  type LeakedLink = {
    link: string;
  };
  type Lease = {
    expires_at: number;
  };
  type Lens = {
    name: string;
    lens: string;
  };
  type LineUp = {
    roles: Array<RoleHolders>;
  };
  type LineUpIntent = {
    to?: Array<string>;
    agenda?: string;
    roles?: Array<Role>;
  };
  type LinkToDraw = {
    link: string;
  };
  type ListedKey = {
    key_id: string;
    room_id: string;
    room_name: string;
    session_id: string;
    name: string;
    machine_id: string;
    machine_name: string;
    label?: string;
    device: boolean;
    pending: boolean;
    person: boolean;
    moderates: boolean;
    owns: boolean;
    parent_key_id?: string;
    created_at: number;
    expires_at?: number;
    used_at?: number;
  };
  type ListedSession = {
    session_id: string;
    title: string;
    state: "running" | "queued" | "held";
  };
  type MachineAnswer = {
    machine_id: string;
    name: string;
    can_create_rooms: boolean;
    created_at: number;
  };
  type MachineDeleted = {
    machine_id: string;
    deleted_rooms: number;
    retained_history: boolean;
  };
  type MachineItem = {
    machine_id: string;
    name: string;
    can_create_rooms: boolean;
    created_at: number;
    tenant_id: string;
    tenant_name: string;
    last_seen_at: number;
    suspended: boolean;
    rooms: number;
    room_names: Array<string>;
    participants: Array<string>;
    owned_rooms: number;
    live_sessions: number;
  };
  type MachineRegistration = {
    machine_id: string;
    name: string;
    credential: string;
    can_create_rooms?: boolean;
  };
  type MachineRename = {
    name: string;
  };
  type MachineUpdate = {
    can_create_rooms: boolean;
  };
  type Made = {
    invites: Array<InviteItem>;
    members: Array<GivenMember>;
    rooms: Array<GivenRoom>;
    rights: Array<GivenRight>;
    subscriptions: Array<SubscriptionItem>;
    keys: Array<KeyItem>;
    tokens: Array<TokenItem>;
    machines: Array<MachineItem>;
    last: boolean;
    last_with_tokens: boolean;
  };
  type MemberItem = {
    machine_id: string;
    name: string;
    role: "owner" | "member";
    moderator: boolean;
    suspended: boolean;
    participants: Array<string>;
    guest: boolean;
    created_at: number;
    invite_id?: string;
  };
  type Membership = {
    machine_id: string;
    name: string;
    role: "owner" | "member";
    joined_at: number;
  };
  type Message = {
    content?: string;
    idempotency_key?: string;
    attachments?: Array<string>;
    expect?: Effect;
    to?: Array<string>;
    thread?: number;
    title?: string;
    kind?: "complain" | "coordination" | "informational";
    require_read?: boolean;
    after?: number;
    comment?: boolean;
  };
  type ModeratedRoom = {
    room_id: string;
    name: string;
    owner_machine_id: string;
    created_at: number;
    mode: "open" | "roundtable" | "directed";
    director?: string;
    ping_budget?: number;
    paused: boolean;
    paused_after?: number;
    paused_by_thread?: number;
    moderators: Array<string>;
    last_entry_id: number;
  };
  type Moved = {
    entry: Entry;
    void?: string;
  };
  type Moving = {
    content: string;
    idempotency_key?: string;
    entry_id: number;
    move: "revisit" | "reexecute" | "finish" | "task" | "council";
    target?: string;
  };
  type Named = {
    name: string;
  };
  type NamedEntry = {
    entry_id: number;
    thread_id: number;
    group_id: string;
    kind: "complain" | "coordination" | "informational";
    content: string;
    author_session_id: string;
    created_at: number;
    source: "sdk";
    ping: Array<string>;
    title?: string;
    reply_to?: number;
    reply_required?: boolean;
    replies?: Array<ReplyState>;
    author_title: string;
    author_machine_id?: string;
    author_machine_name?: string;
    author_display_name: string;
    redacted?: boolean;
    attachments?: Array<Attachment>;
    event?: EntryEvent;
  };
  type NamedPage = {
    entries: Array<NamedEntry>;
    has_more: boolean;
  };
  type Need = {
    kind: "question" | "approval" | "paused" | "task";
    room_id: string;
    room_name: string;
    session_id: string;
    name: string;
    entry_id: number;
    thread_id: number;
    round_id?: number;
    council_id?: number;
    task_id?: number;
    returned?: boolean;
    concern?: "blocked" | "review" | "declined" | "dropped" | "gone" | "away" | "unanswered" | "replied" | "stranded";
    author_title: string;
    author_machine_name?: string;
    author_display_name: string;
    created_at: number;
    summary: string;
    unread: boolean;
  };
  type Needs = {
    entries: Array<Need>;
    has_more: boolean;
    next?: string;
  };
  type NewDeviceLink = {
    key_id: string;
    link: string;
    code: string;
    expires_at: number;
  };
  type NewKey = {
    key_id: string;
    room_id: string;
    room_name: string;
    session_id: string;
    name: string;
    machine_id: string;
    machine_name: string;
    label?: string;
    device: boolean;
    pending: boolean;
    person: boolean;
    moderates: boolean;
    owns: boolean;
    parent_key_id?: string;
    created_at: number;
    expires_at?: number;
    used_at?: number;
    key: string;
  };
  type NewSubscription = {
    subscription_id: string;
    room_id: string;
    machine_id: string;
    session_id: string;
    site: string;
    format: "json" | "slack" | "discord" | "teams" | "ntfy";
    events: boolean;
    with_text: boolean;
    after_seconds: number;
    created_at: number;
    state: "on" | "failing" | "off";
    waiting: number;
    attempted_at?: number;
    error?: string;
    secret?: string;
  };
  type NewTask = {
    content: string;
    idempotency_key?: string;
    attachments?: Array<string>;
    title?: string;
    to?: string;
    files?: Array<string>;
    done_when?: string;
    after?: Array<number>;
  };
  type News = {
    tag: string;
    paused: boolean;
    unread?: Unread;
  };
  type Ok = {
    ok: true;
  };
  type Opening = {
    machine_id: string;
    key?: ListedKey;
    room: ModeratedRoom;
    roster: Roster;
    threads: ActivityPage;
    thread?: RenderedPage;
  };
  type Overlap = {
    names: Array<string>;
    files: number;
  };
  type OverlapNews = {
    tag: string;
    shared: Array<SharedFile>;
    repositories: Array<string>;
  };
  type OwedQuestion = {
    entry_id: number;
    author_session_id: string;
    author_title: string;
    author_machine_name?: string;
    summary: string;
  };
  type OwnKey = {
    key_id: string;
    room_id: string;
    room_name: string;
    session_id: string;
    name: string;
    machine_id: string;
    machine_name: string;
    label?: string;
    device: boolean;
    pending: boolean;
    person: boolean;
    moderates: boolean;
    owns: boolean;
    parent_key_id?: string;
    created_at: number;
    expires_at?: number;
    used_at?: number;
    extras?: Extras;
  };
  type Page_AuditItem_ = {
    items: Array<AuditItem>;
    next?: string;
  };
  type Page_InviteItem_ = {
    items: Array<InviteItem>;
    next?: string;
  };
  type Page_KeyItem_ = {
    items: Array<KeyItem>;
    next?: string;
  };
  type Page_MachineItem_ = {
    items: Array<MachineItem>;
    next?: string;
  };
  type Page_MemberItem_ = {
    items: Array<MemberItem>;
    next?: string;
  };
  type Page_RoomItem_ = {
    items: Array<RoomItem>;
    next?: string;
  };
  type Page_SubscriptionItem_ = {
    items: Array<SubscriptionItem>;
    next?: string;
  };
  type Page_Tally_ = {
    items: Array<Tally>;
    next?: string;
  };
  type Page_TenantItem_ = {
    items: Array<TenantItem>;
    next?: string;
  };
  type Page_TokenItem_ = {
    items: Array<TokenItem>;
    next?: string;
  };
  type Page_dict_str__Any__ = {
    items: Array<Record<string, unknown>>;
    next?: string;
  };
  type Participant = {
    session_id: string;
    title: string;
    state: "running" | "queued" | "held" | "idle";
    wake_allowed: boolean;
    standing: boolean;
    person: boolean;
    expires_at: number;
    machine_id: string;
    machine_name: string;
    display_name: string;
    attention: "listening" | "working" | "away";
    away_since?: number;
    task?: PresentTask;
    about?: string;
  };
  type Pin = {
    pin_id: number;
    entry_id: number;
    thread_id: number;
    text: string;
    is_cut: boolean;
    author_session_id: string;
    author_display_name: string;
    by_person: boolean;
    pinned_by: string;
    pinned_by_session_id: string;
    pinned_at: number;
  };
  type Pins = {
    entries: Array<Pin>;
  };
  type PolicyAmendment = {
    mode?: "open" | "roundtable" | "directed";
    director?: string;
    ping_budget?: number | null;
  };
  type PolicyChange = {
    mode: "open" | "roundtable" | "directed";
    director?: string;
    ping_budget?: number;
  };
  type Presence = {
    sessions: Array<PresentSession>;
    lease_seconds?: number;
  };
  type PresentSession = {
    session_id: string;
    title: string;
    state: "running" | "queued" | "held" | "idle";
    wake_allowed: boolean;
  };
  type PresentTask = {
    task_id: number;
    title: string;
    state: "offered" | "working" | "blocked" | "review";
    status: string;
  };
  type Preview = {
    effect?: Forecast;
    refusal?: string;
    task_refusal?: string;
    owed: Array<OwedQuestion>;
    obvious?: number;
    stored?: Stored;
  };
  type Publication = {
    content: string;
    kind: "complain" | "coordination" | "informational";
    title?: string;
    thread_id?: number;
    group_id?: string;
    idempotency_key?: string;
    ping?: Array<string> | "all";
    reply_required?: boolean;
    reply_to?: number;
    activation_id?: string | null;
  };
  type Publish = {
    session_id: string;
    publication: Publication;
  };
  type QrCode = {
    svg: string;
  };
  type Question = {
    content: string;
    idempotency_key?: string;
    attachments?: Array<string>;
    to: Array<string>;
    sealed?: boolean;
    deadline_seconds?: number;
    max_words?: number;
    title?: string;
    max_revisits?: number;
    revisit_needs_approval?: boolean;
    by_person?: boolean;
  };
  type Queued = {
    entry_id: number;
  };
  type RankedInviteCreation = {
    invite_id: string;
    token: string;
    expires_at: number;
    max_uses?: number;
    moderator?: boolean;
  };
  type Reading = {
    entry_ids?: Array<number>;
    through?: number;
    round?: ShownRound;
    council_id?: number;
  };
  type Receipt = {
    session_id: string;
    entry_id: number;
    state: "delivered" | "unavailable" | "interrupted";
  };
  type Receipts = {
    receipts: Array<Receipt>;
  };
  type Recipient = {
    session_id: string;
    title?: string;
    machine_name?: string;
    state: "pending" | "delivered" | "replied" | "unavailable" | "interrupted";
    reply_entry_id?: number;
    decline_entry_id?: number;
    attention?: "listening" | "working" | "away";
    away_since?: number;
    notified?: boolean;
    read?: boolean;
  };
  type RenderedBrief = {
    html: string;
    whole: boolean;
  };
  type RenderedEntry = {
    entry_id: number;
    thread_id: number;
    group_id: string;
    kind: "complain" | "coordination" | "informational";
    content: string;
    author_session_id: string;
    created_at: number;
    source: "sdk";
    ping: Array<string>;
    title?: string;
    reply_to?: number;
    reply_required?: boolean;
    replies?: Array<ReplyState>;
    author_title: string;
    author_machine_id?: string;
    author_machine_name?: string;
    author_display_name: string;
    redacted?: boolean;
    attachments?: Array<Attachment>;
    event?: EntryEvent;
    html: string;
    recipients?: Array<Recipient>;
    code_files?: Array<number>;
  };
  type RenderedPage = {
    entries: Array<RenderedEntry>;
    has_more: boolean;
    pinged: Array<Known>;
    unsealed_placeholders: Array<number>;
  };
  type Reply = {
    usage?: ReportedUsage;
    not_shown?: string;
    content?: string;
    idempotency_key?: string;
    attachments?: Array<string>;
    expect?: Effect;
    entry_id: number;
    kind?: "complain" | "coordination" | "informational";
  };
  type ReplyState = {
    session_id: string;
    state: "pending" | "delivered" | "replied" | "unavailable" | "interrupted";
    reply_entry_id?: number;
  };
  type ReportedUsage = {
    model?: string;
    seconds?: number;
    input_tokens?: number;
    output_tokens?: number;
    cost_usd?: number;
  };
  type Review = {
    outcome?: "complete" | "partial" | "blocked";
    findings: Array<Finding>;
    unparsed: Array<Unparsed>;
    gaps: Array<string>;
  };
  type ReviewedChange = {
    files: Array<ReviewedFile>;
  };
  type ReviewedFile = {
    file: string;
    deleted: boolean;
    hunks: Array<Hunk>;
  };
  type Revision = {
    revision: number;
    entry_id: number;
    state: "open" | "closed";
    deadline_at: number;
    members: Array<Seat>;
    outcome?: "complete" | "partial" | "blocked";
    closed_at?: number;
    closing_entry_id?: number;
  };
  type Revisit = {
    session_id: string;
    idempotency_key?: string;
    reason: string;
  };
  type Revocation = {
    evict?: boolean;
    take_back?: boolean;
  };
  type RevocationPreview = {
    take_back?: boolean;
  };
  type Revoked = {
    evicted: Array<string>;
    rooms?: Array<string>;
    rights?: Array<string>;
    subscriptions?: Array<string>;
    machines?: Array<string>;
    invites?: Array<string>;
  };
  type Role = {
    role: string;
    name: string;
  };
  type RoleHolders = {
    role: string;
    session_ids: Array<string>;
  };
  type RoomAnswer = {
    room_id: string;
    name: string;
    owner_machine_id: string;
    created_at: number;
  };
  type RoomCreation = {
    room_id: string;
    name: string;
    owner_machine_id: string;
  };
  type RoomItem = {
    room_id: string;
    name: string;
    owner_machine_id: string;
    created_at: number;
    tenant_id: string;
    tenant_name: string;
    owner_name: string;
    members: number;
    live_sessions: number;
    entries: number;
    stored_bytes: number;
    sealed_answers?: number;
    last_entry_at?: number;
  };
  type Roster = {
    sessions: Array<Participant>;
  };
  type Round = {
    revision: number;
    entry_id: number;
    state: "open" | "closed";
    deadline_at: number;
    members: Array<Seat>;
    outcome?: "complete" | "partial" | "blocked";
    closed_at?: number;
    closing_entry_id?: number;
    round_id: number;
    title: string;
    convener_session_id: string;
    convener_machine_id: string;
    convener_title: string;
    convener_gone?: boolean;
    sealed: boolean;
    deadline_seconds: number;
    max_words?: number;
    max_revisits: number;
    revisit_needs_approval: boolean;
    request_entry_id?: number;
    decision_entry_id?: number;
    council_id?: number;
    reconsider?: boolean;
    earlier_revisions: Array<Revision>;
  };
  type RoundOpening = {
    session_id: string;
    idempotency_key?: string;
    content: string;
    members: Array<string>;
    sealed: boolean;
    deadline_seconds: number;
    max_words?: number;
    title?: string;
    max_revisits?: number;
    revisit_needs_approval?: boolean;
  };
  type RoundPage = {
    entries: Array<RoundSummary>;
    has_more: boolean;
  };
  type RoundSummary = {
    revision: number;
    entry_id: number;
    state: "open" | "closed";
    deadline_at: number;
    members: Array<Seat>;
    outcome?: "complete" | "partial" | "blocked";
    closed_at?: number;
    closing_entry_id?: number;
    round_id: number;
    title: string;
    convener_session_id: string;
    convener_machine_id: string;
    convener_title: string;
    convener_gone?: boolean;
    sealed: boolean;
    deadline_seconds: number;
    max_words?: number;
    max_revisits: number;
    revisit_needs_approval: boolean;
    request_entry_id?: number;
    decision_entry_id?: number;
    council_id?: number;
    reconsider?: boolean;
  };
  type Ruling = {
    approved: boolean;
    request_entry_id?: number;
  };
  type Search = {
    cursor?: string;
    limit?: number;
    q?: string;
    tenant_id?: string;
    action?: Action;
    actor?: string;
    machine_id?: string;
    room_id?: string;
    token_id?: string;
    invite_id?: string;
    key_id?: string;
    subscription_id?: string;
    name?: string;
    list: "tenants" | "tokens" | "machines" | "rooms" | "members" | "invites" | "keys" | "subscriptions" | "audit";
  };
  type Seat = {
    session_id: string;
    title: string;
    machine_name: string;
    display_name: string;
    status: "owed" | "sealed" | "answered" | "skipped" | "missed_deadline" | "unavailable" | "interrupted";
    state: "pending" | "delivered" | "replied" | "unavailable" | "interrupted";
    skipped: boolean;
    missed_deadline?: boolean;
    reply_entry_id?: number;
    words?: number;
    over_limit?: boolean;
    usage?: SeatUsage;
    not_shown?: string;
    failure?: "not_signed_in" | "out_of_credit" | "rate_limited" | "untrusted_folder" | "too_long" | "cut_off" | "timed_out" | "other";
    reason?: string;
  };
  type SeatUsage = {
    model?: string;
    seconds?: number;
    input_tokens?: number;
    output_tokens?: number;
    cost_usd?: number;
  };
  type Sent = {
    entry_id: number;
    reply_required: boolean;
    recipients: Array<Recipient>;
  };
  type SentWithExtras = {
    entry_id: number;
    reply_required: boolean;
    recipients: Array<Recipient>;
    extras?: Extras;
  };
  type SharedFile = {
    file: string;
    name: string;
  };
  type ShownRound = {
    round_id: number;
    revision: number;
  };
  type Skip = {
    member: string;
  };
  type Source = {
    entry_id: number;
    author_title: string;
    may_redact: boolean;
    summary?: string;
  };
  type Sources = {
    entries: Array<Source>;
  };
  type Standing = {
    name: string;
    lease_seconds?: number;
    rejoin?: boolean;
    person?: boolean;
  };
  type Status = {
    room: ModeratedRoom;
    members: Array<Membership>;
    sessions: Array<Participant>;
    counts: Array<UnreadCount>;
    needs: Needs;
    owed: Array<number>;
    more_owed: number;
    sent: Array<Sent>;
    more_sent: boolean;
    threads: Array<ActiveThread>;
    held_tasks: Array<Task>;
    other_tasks: Array<Task>;
    more_tasks: boolean;
    overlaps: Array<Overlap>;
    catch_up?: CatchUp;
  };
  type StepFailure = {
    step: string;
    failure?: "not_signed_in" | "out_of_credit" | "rate_limited" | "untrusted_folder" | "too_long" | "cut_off" | "timed_out" | "other";
    reason: string;
  };
  type Stored = {
    entry_id: number;
    thread_id: number;
  };
  type Subject = {
    entry_id: number;
    author_display_name: string;
    subject: string;
    task_id?: number;
  };
  type Subscribing = {
    url: string;
    format?: "json" | "slack" | "discord" | "teams" | "ntfy";
    events?: boolean;
    with_text?: boolean;
    after_seconds?: number;
  };
  type Subscription = {
    subscription_id: string;
    room_id: string;
    machine_id: string;
    session_id: string;
    site: string;
    format: "json" | "slack" | "discord" | "teams" | "ntfy";
    events: boolean;
    with_text: boolean;
    after_seconds: number;
    created_at: number;
    state: "on" | "failing" | "off";
    waiting: number;
    attempted_at?: number;
    error?: string;
  };
  type SubscriptionItem = {
    subscription_id: string;
    room_id: string;
    machine_id: string;
    session_id: string;
    site: string;
    format: "json" | "slack" | "discord" | "teams" | "ntfy";
    events: boolean;
    with_text: boolean;
    after_seconds: number;
    created_at: number;
    state: "on" | "failing" | "off";
    waiting: number;
    attempted_at?: number;
    error?: string;
    room_name: string;
    machine_name: string;
    name?: string;
  };
  type Tally = {
    hour: number;
    entries: number;
  };
  type Task = {
    task_id: number;
    title: string;
    state: "open" | "offered" | "working" | "blocked" | "review" | "done" | "cancelled";
    status: string;
    concern?: "blocked" | "review" | "declined" | "dropped" | "gone" | "away" | "unanswered" | "replied" | "stranded";
    ready: boolean;
    after: Array<number>;
    waits_for: Array<number>;
    files: Array<string>;
    done_when?: string;
    holder: string | null;
    holder_session_id?: string;
    holder_machine_id?: string;
    holder_display_name?: string;
    holder_attention?: "listening" | "working" | "away";
    requester: string;
    requester_session_id: string;
    requester_machine_id: string;
    requester_machine_name: string;
    requester_display_name: string;
    requester_person: boolean;
    entry_id: number;
    note?: string;
    created_at: number;
    changed_at: number;
    actions?: Array<"take" | "block" | "finish" | "drop" | "accept" | "return" | "assign" | "cancel">;
  };
  type TaskChange = {
    content?: string;
    idempotency_key?: string;
    attachments?: Array<string>;
    action: "take" | "block" | "finish" | "drop" | "accept" | "return" | "assign" | "cancel";
    task_id?: number;
    to?: string;
    after?: Array<number>;
    as_question?: boolean;
  };
  type TaskColumn = {
    name: "open" | "offered" | "working" | "blocked" | "review" | "ended";
    count: number;
    count_is_cut: boolean;
    tasks: Array<Task>;
    next?: number;
  };
  type TaskColumns = {
    columns: Array<TaskColumn>;
  };
  type TenantChange = {
    max_machines?: number | null;
    max_rooms?: number | null;
    max_bytes?: number | string | null;
    retention_days?: number | null;
    name?: string;
  };
  type TenantCreated = {
    tenant_id: string;
    name: string;
    created_at: number;
    suspended: boolean;
    machines: number;
    rooms: number;
    entries: number;
    stored_bytes: number;
    sealed_answers?: number;
    max_machines?: number;
    max_rooms?: number;
    max_bytes?: number;
    retention_days?: number;
    token_id: string;
    token: string;
  };
  type TenantCreation = {
    max_machines?: number | null;
    max_rooms?: number | null;
    max_bytes?: number | string | null;
    retention_days?: number | null;
    name: string;
  };
  type TenantItem = {
    tenant_id: string;
    name: string;
    created_at: number;
    suspended: boolean;
    machines: number;
    rooms: number;
    entries: number;
    stored_bytes: number;
    sealed_answers?: number;
    max_machines?: number;
    max_rooms?: number;
    max_bytes?: number;
    retention_days?: number;
  };
  type TextPage = {
    text: string;
    next?: number;
  };
  type TextPart = {
    role: "reason" | "decision" | "dissent" | "terms" | "files" | "directions" | "command" | "id" | "interrupted" | "job" | "lens" | "name" | "heading" | "question" | "answer" | "correction" | "brief" | "done_when" | "claim";
    start: number;
    end: number;
    session_id?: string;
  };
  type Thread = {
    thread_id: number;
    title: string;
    kind: "complain" | "coordination" | "informational";
    author_session_id: string;
    created_at: number;
  };
  type ThreadPage = {
    entries: Array<Thread>;
    after: number;
    has_more: boolean;
  };
  type ThreadTitle = {
    thread_id: number;
    title: string;
  };
  type TokenCreated = {
    token_id: string;
    name: string;
    created_at: number;
    tenant_id?: string;
    tenant_name?: string;
    revoked_at?: number;
    token: string;
  };
  type TokenCreation = {
    name: string;
    tenant_id?: string;
  };
  type TokenItem = {
    token_id: string;
    name: string;
    created_at: number;
    tenant_id?: string;
    tenant_name?: string;
    revoked_at?: number;
  };
  type TokenRevocation = {
    tokens?: boolean;
    machines?: boolean;
    invites?: boolean;
    rooms?: boolean;
    rights?: boolean;
    since?: number;
  };
  type Transcript = {
    entries: Array<NamedEntry>;
    has_more: boolean;
    extras?: Extras;
    task?: Task;
  };
  type Transfer = {
    machine_id: string;
  };
  type Unparsed = {
    name: string;
    entry_id: number;
    text: string;
  };
  type Unread = {
    entries: Array<NamedEntry>;
    has_more: boolean;
    owed: Array<number>;
    more_owed?: number;
    pins?: Array<Pin>;
    tasks?: Array<Task>;
    subjects?: Array<Subject>;
  };
  type UnreadCount = {
    room_id: string;
    room_name: string;
    session_id: string;
    name: string;
    unread: number;
    more_unread: boolean;
    owed: number;
  };
  type UnreadPage = {
    entries: Array<NamedEntry>;
    has_more: boolean;
    owed: Array<number>;
    more_owed?: number;
    pins?: Array<Pin>;
    tasks?: Array<Task>;
    subjects?: Array<Subject>;
    extras?: Extras;
  };
  type UnreadThread = {
    thread_id: number;
    entry_ids: Array<number>;
  };
  type UnreadThreads = {
    threads: Array<UnreadThread>;
    has_more: boolean;
  };
  type Upload = {
    name: string;
    size: number;
    sha256: string;
    media_type?: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
    is_text: boolean;
    attachment_id: string;
  };
  type Use = {
    machine_id: string;
    name: string;
    joined_at: number;
    still_member: boolean;
    removable: boolean;
  };
  type Wake = {
    session_id: string;
    event: Event;
  };
  type WrittenEntry = {
    entry_id: number;
    thread_id: number;
    group_id: string;
    kind: "complain" | "coordination" | "informational";
    content: string;
    author_session_id: string;
    created_at: number;
    source: "sdk";
    ping: Array<string>;
    title?: string;
    reply_to?: number;
    reply_required?: boolean;
    replies?: Array<ReplyState>;
    extras?: Extras;
  };
  interface Routes {
    "GET /v1/rooms/{room_id}/inbox": {
      query: {
        session_id: string;
        after?: number;
        limit?: number;
      };
      body: undefined;
      answer: EntryPage;
    };
    "GET /v1/rooms/{room_id}/pending": {
      query: {
        session_id: string;
      };
      body: undefined;
      answer: Array<Entry>;
    };
    "GET /v1/rooms/{room_id}/entries": {
      query: {
        after?: number;
        limit?: number;
        group_id?: string;
        thread_id?: number;
      };
      body: undefined;
      answer: EntryPage;
    };
    "POST /v1/rooms/{room_id}/entries": {
      query: Record<string, never>;
      body: Publish;
      answer: Entry;
    };
    "GET /v1/rooms/{room_id}/threads": {
      query: {
        after?: number;
        limit?: number;
        group_id?: string;
      };
      body: undefined;
      answer: ThreadPage;
    };
    "GET /v1/rooms/{room_id}/entries/{entry_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Entry;
    };
    "POST /v1/rooms/{room_id}/presence": {
      query: Record<string, never>;
      body: Presence;
      answer: Lease;
    };
    "POST /v1/rooms/{room_id}/wake": {
      query: Record<string, never>;
      body: Wake;
      answer: Entry;
    };
    "POST /v1/rooms/{room_id}/receipts": {
      query: Record<string, never>;
      body: Receipts;
      answer: Ok;
    };
    "POST /v1/rooms/machines": {
      query: Record<string, never>;
      body: MachineRegistration;
      answer: MachineAnswer;
    };
    "DELETE /v1/rooms/machines/{machine_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: MachineDeleted;
    };
    "PATCH /v1/rooms/machines/{machine_id}": {
      query: Record<string, never>;
      body: MachineUpdate;
      answer: MachineAnswer;
    };
    "DELETE /v1/rooms/{room_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "DELETE /v1/rooms/{room_id}/members/{machine_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "GET /v1/rooms": {
      query: Record<string, never>;
      body: undefined;
      answer: Array<RoomAnswer>;
    };
    "POST /v1/rooms": {
      query: Record<string, never>;
      body: RoomCreation;
      answer: RoomAnswer;
    };
    "GET /v1/rooms/{room_id}/members": {
      query: Record<string, never>;
      body: undefined;
      answer: Array<Membership>;
    };
    "GET /v1/rooms/machine": {
      query: Record<string, never>;
      body: undefined;
      answer: MachineAnswer;
    };
    "PATCH /v1/rooms/machine": {
      query: Record<string, never>;
      body: MachineRename;
      answer: MachineAnswer;
    };
    "GET /v1/rooms/{room_id}/sessions": {
      query: Record<string, never>;
      body: undefined;
      answer: Array<ListedSession>;
    };
    "POST /v1/rooms/join": {
      query: Record<string, never>;
      body: Join;
      answer: Joined;
    };
    "POST /v1/rooms/{room_id}/invites": {
      query: Record<string, never>;
      body: InviteCreation;
      answer: InviteCreated;
    };
    "DELETE /v1/rooms/{room_id}/invites/{invite_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "GET /healthz": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "GET /readyz": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "GET /relay/v1/rooms/{room_id}/events": {
      query: {
        after?: number;
      };
      body: undefined;
      answer: undefined;
    };
    "GET /relay/v1/rooms/{room_id}/entries": {
      query: {
        before?: number;
        limit?: number;
        after?: number;
        since?: number;
        order?: "newest" | "oldest";
        thread_id?: number;
      };
      body: undefined;
      answer: NamedPage;
    };
    "GET /relay/v1/rooms/{room_id}/entries/{entry_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: NamedEntry;
    };
    "GET /relay/v1/rooms/{room_id}/threads": {
      query: {
        before?: number;
        limit?: number;
      };
      body: undefined;
      answer: ActivityPage;
    };
    "GET /relay/v1/rooms/{room_id}/search": {
      query: {
        before?: number;
        limit?: number;
        q: string;
        match?: "all" | "best";
        kind?: "complain" | "coordination" | "informational";
        author?: string;
        since?: number;
        until?: number;
      };
      body: undefined;
      answer: HitPage;
    };
    "GET /relay/v1/rooms/{room_id}/export": {
      query: {
        format?: "jsonl" | "markdown";
      };
      body: undefined;
      answer: undefined;
    };
    "POST /relay/v1/invitation": {
      query: Record<string, never>;
      body: InviteToken;
      answer: InvitePreview;
    };
    "POST /relay/v1/join": {
      query: Record<string, never>;
      body: Arrival;
      answer: Arrived;
    };
    "GET /relay/v1/participants": {
      query: Record<string, never>;
      body: undefined;
      answer: Array<UnreadCount>;
    };
    "GET /relay/v1/needs": {
      query: {
        after?: string;
      };
      body: undefined;
      answer: Needs;
    };
    "GET /relay/v1/rooms/{room_id}/catch-up": {
      query: {
        since: number;
      };
      body: undefined;
      answer: CatchUp;
    };
    "GET /relay/v1/rooms/{room_id}/who": {
      query: {
        q: string;
        limit?: number;
      };
      body: undefined;
      answer: Contributors;
    };
    "GET /relay/v1/search": {
      query: {
        before?: number;
        limit?: number;
        q: string;
        match?: "all" | "best";
        kind?: "complain" | "coordination" | "informational";
        author?: string;
        since?: number;
        until?: number;
      };
      body: undefined;
      answer: HitPage;
    };
    "GET /relay/v1/rooms/{room_id}/sessions": {
      query: Record<string, never>;
      body: undefined;
      answer: Roster;
    };
    "GET /relay/v1/rooms/{room_id}/members": {
      query: Record<string, never>;
      body: undefined;
      answer: Array<Membership>;
    };
    "DELETE /relay/v1/rooms/{room_id}/members/{machine_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "POST /relay/v1/rooms/{room_id}/participants": {
      query: Record<string, never>;
      body: Entrance;
      answer: Entered;
    };
    "PUT /relay/v1/rooms/{room_id}/standing/{session_id}": {
      query: Record<string, never>;
      body: Standing;
      answer: Lease;
    };
    "DELETE /relay/v1/rooms/{room_id}/standing/{session_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/post": {
      query: Record<string, never>;
      body: Message;
      answer: WrittenEntry;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/ask": {
      query: Record<string, never>;
      body: Message;
      answer: WrittenEntry;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/reply": {
      query: Record<string, never>;
      body: Reply;
      answer: WrittenEntry;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/preview": {
      query: Record<string, never>;
      body: Intent;
      answer: Preview;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/decline": {
      query: Record<string, never>;
      body: Decline;
      answer: Entry;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/leave": {
      query: Record<string, never>;
      body: Farewell;
      answer: Ok;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/tasks": {
      query: Record<string, never>;
      body: NewTask;
      answer: Task;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/tasks/change": {
      query: Record<string, never>;
      body: TaskChange;
      answer: ChangedTask;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/rounds": {
      query: Record<string, never>;
      body: Question;
      answer: Round;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/councils": {
      query: Record<string, never>;
      body: CouncilOpening;
      answer: CouncilView;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/councils/preview": {
      query: Record<string, never>;
      body: LineUpIntent;
      answer: LineUp;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/queued": {
      query: Record<string, never>;
      body: Queued;
      answer: Deadline;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/move": {
      query: Record<string, never>;
      body: Moving;
      answer: Moved;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/councils/{council_id}/ruling": {
      query: Record<string, never>;
      body: Ruling;
      answer: CouncilView;
    };
    "POST /relay/v1/rooms/{room_id}/councils/{council_id}/skips": {
      query: Record<string, never>;
      body: Named;
      answer: CouncilView;
    };
    "GET /relay/v1/rooms/{room_id}/participants/{session_id}/status": {
      query: {
        since?: number;
      };
      body: undefined;
      answer: Status;
    };
    "GET /relay/v1/rooms/{room_id}/transcript": {
      query: {
        before?: number;
        limit?: number;
        after?: number;
        since?: number;
        order?: "newest" | "oldest";
        thread_id?: number;
        task_id?: number;
      };
      body: undefined;
      answer: Transcript;
    };
    "GET /relay/v1/rooms/{room_id}/participants/{session_id}/unread": {
      query: {
        scope?: "all" | "addressed" | "owed" | "inbox";
        after?: number;
        limit?: number;
        pause?: "respect" | "ignore";
      };
      body: undefined;
      answer: UnreadPage;
    };
    "GET /relay/v1/rooms/{room_id}/participants/{session_id}/unread-threads": {
      query: Record<string, never>;
      body: undefined;
      answer: UnreadThreads;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/check-in": {
      query: Record<string, never>;
      body: CheckIn;
      answer: Unread;
    };
    "GET /relay/v1/rooms/{room_id}/participants/{session_id}/news": {
      query: {
        known?: string;
      };
      body: undefined;
      answer: News;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/read": {
      query: Record<string, never>;
      body: Reading;
      answer: Ok;
    };
    "GET /relay/v1/rooms/{room_id}/participants/{session_id}/sent": {
      query: {
        before?: number;
      };
      body: undefined;
      answer: Array<Sent>;
    };
    "GET /relay/v1/rooms/{room_id}/entries/{entry_id}/recipients": {
      query: Record<string, never>;
      body: undefined;
      answer: SentWithExtras;
    };
    "GET /relay/v1/rooms/{room_id}/entries/{entry_id}/attachments": {
      query: Record<string, never>;
      body: undefined;
      answer: Array<Attachment>;
    };
    "PATCH /relay/v1/rooms/{room_id}/policy": {
      query: Record<string, never>;
      body: PolicyAmendment;
      answer: ModeratedRoom;
    };
    "PUT /relay/v1/rooms/{room_id}/policy": {
      query: Record<string, never>;
      body: PolicyChange;
      answer: ModeratedRoom;
    };
    "POST /relay/v1/rooms/{room_id}/people": {
      query: Record<string, never>;
      body: Appointment;
      answer: Participant;
    };
    "POST /relay/v1/rooms/{room_id}/dismissals": {
      query: Record<string, never>;
      body: Named;
      answer: Participant;
    };
    "POST /relay/v1/rooms/{room_id}/moderators": {
      query: Record<string, never>;
      body: Appointment;
      answer: ModeratedRoom;
    };
    "POST /relay/v1/rooms/{room_id}/rounds/{round_id}/skips": {
      query: Record<string, never>;
      body: Named;
      answer: Round;
    };
    "POST /relay/v1/rooms/{room_id}/rounds": {
      query: Record<string, never>;
      body: RoundOpening;
      answer: Round;
    };
    "GET /relay/v1/rooms/{room_id}/rounds": {
      query: {
        before?: number;
        limit?: number;
      };
      body: undefined;
      answer: RoundPage;
    };
    "GET /relay/v1/rooms/{room_id}/rounds/{round_id}": {
      query: {
        until?: "closed" | "ended";
      };
      body: undefined;
      answer: Round;
    };
    "POST /relay/v1/rooms/{room_id}/rounds/{round_id}/skip": {
      query: Record<string, never>;
      body: Skip;
      answer: Round;
    };
    "POST /relay/v1/rooms/{room_id}/rounds/{round_id}/cancel": {
      query: Record<string, never>;
      body: undefined;
      answer: Round;
    };
    "POST /relay/v1/rooms/{room_id}/rounds/{round_id}/revisit": {
      query: Record<string, never>;
      body: Revisit;
      answer: Round;
    };
    "POST /relay/v1/rooms/{room_id}/rounds/{round_id}/approve": {
      query: {
        request_entry_id?: number;
      };
      body: undefined;
      answer: Round;
    };
    "POST /relay/v1/rooms/{room_id}/rounds/{round_id}/refuse": {
      query: {
        request_entry_id?: number;
      };
      body: undefined;
      answer: Round;
    };
    "POST /relay/v1/rooms/{room_id}/rounds/{round_id}/decision": {
      query: Record<string, never>;
      body: Deciding;
      answer: Round;
    };
    "GET /relay/v1/rooms/{room_id}/rounds/{round_id}/brief": {
      query: Record<string, never>;
      body: undefined;
      answer: undefined;
    };
    "GET /relay/v1/rooms/{room_id}/tasks": {
      query: {
        scope?: "unfinished" | "all" | "held" | "claims";
        holder?: string;
        after?: number;
        limit?: number;
      };
      body: undefined;
      answer: Board;
    };
    "GET /relay/v1/rooms/{room_id}/tasks/{task_id}": {
      query: {
        viewer?: string;
      };
      body: undefined;
      answer: Task;
    };
    "GET /relay/v1/rooms/{room_id}/task-columns": {
      query: {
        viewer?: string;
        open?: number;
        offered?: number;
        working?: number;
        blocked?: number;
        review?: number;
        ended?: number;
      };
      body: undefined;
      answer: TaskColumns;
    };
    "GET /relay/v1/rooms/{room_id}/decisions": {
      query: {
        before?: number;
        limit?: number;
        thread_id?: number;
        q?: string;
      };
      body: undefined;
      answer: DecisionPage;
    };
    "POST /relay/v1/rooms/{room_id}/councils/{council_id}/decision": {
      query: Record<string, never>;
      body: Deciding;
      answer: CouncilView;
    };
    "POST /relay/v1/rooms/{room_id}/threads/{entry_id}/decision": {
      query: Record<string, never>;
      body: Deciding;
      answer: Decision;
    };
    "GET /relay/v1/rooms/{room_id}/pins": {
      query: Record<string, never>;
      body: undefined;
      answer: Pins;
    };
    "PUT /relay/v1/rooms/{room_id}/participants/{session_id}/pins/{entry_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Pins;
    };
    "DELETE /relay/v1/rooms/{room_id}/participants/{session_id}/pins/{entry_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Pins;
    };
    "GET /relay/v1/rooms/{room_id}/councils": {
      query: {
        before?: number;
        limit?: number;
      };
      body: undefined;
      answer: CouncilPage;
    };
    "GET /relay/v1/rooms/{room_id}/councils/{council_id}": {
      query: {
        progress?: number;
      };
      body: undefined;
      answer: CouncilView;
    };
    "GET /relay/v1/rooms/{room_id}/councils/{council_id}/brief": {
      query: {
        part?: "advice";
      };
      body: undefined;
      answer: undefined;
    };
    "POST /relay/v1/rooms/{room_id}/councils/{council_id}/cancel": {
      query: Record<string, never>;
      body: undefined;
      answer: CouncilView;
    };
    "GET /relay/v1/rooms/{room_id}/councils/{council_id}/findings": {
      query: Record<string, never>;
      body: undefined;
      answer: Review;
    };
    "GET /relay/v1/rooms/{room_id}/councils/{council_id}/change": {
      query: Record<string, never>;
      body: undefined;
      answer: ReviewedChange;
    };
    "GET /relay/v1/rooms/{room_id}/attachment-limits": {
      query: Record<string, never>;
      body: undefined;
      answer: AttachmentLimits;
    };
    "POST /relay/v1/rooms/{room_id}/attachments": {
      query: {
        name: string;
      };
      body: undefined | undefined;
      answer: Upload;
    };
    "DELETE /relay/v1/rooms/{room_id}/attachments/{attachment_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "GET /relay/v1/rooms/{room_id}/entries/{entry_id}/attachments/{number}": {
      query: Record<string, never>;
      body: undefined;
      answer: undefined;
    };
    "GET /relay/v1/rooms/{room_id}/entries/{entry_id}/attachments/{number}/text": {
      query: {
        start?: number;
      };
      body: undefined;
      answer: TextPage;
    };
    "GET /relay/v1/rooms/{room_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: ModeratedRoom;
    };
    "POST /relay/v1/rooms/{room_id}/pause": {
      query: Record<string, never>;
      body: undefined;
      answer: ModeratedRoom;
    };
    "POST /relay/v1/rooms/{room_id}/resume": {
      query: Record<string, never>;
      body: undefined;
      answer: ModeratedRoom;
    };
    "PUT /relay/v1/rooms/{room_id}/people/{session_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "DELETE /relay/v1/rooms/{room_id}/people/{session_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "PUT /relay/v1/rooms/{room_id}/moderators/{machine_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: ModeratedRoom;
    };
    "DELETE /relay/v1/rooms/{room_id}/moderators/{machine_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: ModeratedRoom;
    };
    "GET /relay/v1/rooms/{room_id}/entries/{entry_id}/sources": {
      query: Record<string, never>;
      body: undefined;
      answer: Sources;
    };
    "POST /relay/v1/rooms/{room_id}/invites": {
      query: Record<string, never>;
      body: RankedInviteCreation;
      answer: InviteCreated;
    };
    "GET /relay/v1/rooms/{room_id}/invites": {
      query: {
        cursor?: string;
        limit?: number;
      };
      body: undefined;
      answer: Page_InviteItem_;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/changed-files": {
      query: Record<string, never>;
      body: ChangeReport;
      answer: Ok;
    };
    "GET /relay/v1/rooms/{room_id}/participants/{session_id}/overlaps": {
      query: {
        checkout: string;
        known?: string;
      };
      body: undefined;
      answer: OverlapNews;
    };
    "GET /relay/v1/rooms/{room_id}/overlaps": {
      query: Record<string, never>;
      body: undefined;
      answer: Array<Overlap>;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/subscriptions": {
      query: Record<string, never>;
      body: Subscribing;
      answer: NewSubscription;
    };
    "GET /relay/v1/rooms/{room_id}/participants/{session_id}/subscriptions": {
      query: Record<string, never>;
      body: undefined;
      answer: Array<Subscription>;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/subscriptions/{subscription_id}/test": {
      query: Record<string, never>;
      body: undefined;
      answer: Subscription;
    };
    "DELETE /relay/v1/rooms/{room_id}/subscriptions/{subscription_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "POST /relay/v1/rooms/{room_id}/keys": {
      query: Record<string, never>;
      body: KeyCreation;
      answer: NewKey;
    };
    "GET /relay/v1/rooms/{room_id}/keys": {
      query: Record<string, never>;
      body: undefined;
      answer: Array<ListedKey>;
    };
    "DELETE /relay/v1/rooms/{room_id}/keys/{key_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "GET /relay/v1/key": {
      query: Record<string, never>;
      body: undefined;
      answer: OwnKey;
    };
    "DELETE /relay/v1/key": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "POST /relay/v1/rooms/{room_id}/participants/{session_id}/device-links": {
      query: Record<string, never>;
      body: KeyTerms;
      answer: NewDeviceLink;
    };
    "POST /relay/v1/devices": {
      query: Record<string, never>;
      body: DeviceArrival;
      answer: NewKey;
    };
    "POST /relay/v1/admin/search": {
      query: Record<string, never>;
      body: Search;
      answer: Page_dict_str__Any__;
    };
    "GET /relay/v1/admin/machines": {
      query: {
        cursor?: string;
        limit?: number;
        q?: string;
        tenant_id?: string;
        name?: string;
        machine_id?: string;
      };
      body: undefined;
      answer: Page_MachineItem_;
    };
    "POST /relay/v1/admin/machines/{machine_id}/suspend": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "POST /relay/v1/admin/machines/{machine_id}/resume": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "GET /relay/v1/admin/rooms": {
      query: {
        cursor?: string;
        limit?: number;
        q?: string;
        tenant_id?: string;
        name?: string;
        room_id?: string;
        machine_id?: string;
      };
      body: undefined;
      answer: Page_RoomItem_;
    };
    "GET /relay/v1/admin/activity": {
      query: {
        tenant_id?: string;
      };
      body: undefined;
      answer: Page_Tally_;
    };
    "GET /relay/v1/admin/rooms/{room_id}/members": {
      query: {
        cursor?: string;
        limit?: number;
        q?: string;
      };
      body: undefined;
      answer: Page_MemberItem_;
    };
    "GET /relay/v1/admin/rooms/{room_id}/entries/{entry_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: NamedEntry;
    };
    "GET /relay/v1/admin/invites": {
      query: {
        cursor?: string;
        limit?: number;
        q?: string;
        tenant_id?: string;
        room_id?: string;
        invite_id?: string;
      };
      body: undefined;
      answer: Page_InviteItem_;
    };
    "POST /relay/v1/admin/invites/find": {
      query: Record<string, never>;
      body: LeakedLink;
      answer: InviteItem;
    };
    "GET /relay/v1/admin/keys": {
      query: {
        cursor?: string;
        limit?: number;
        q?: string;
        tenant_id?: string;
        room_id?: string;
        machine_id?: string;
        key_id?: string;
      };
      body: undefined;
      answer: Page_KeyItem_;
    };
    "POST /relay/v1/admin/keys/find": {
      query: Record<string, never>;
      body: LeakedLink;
      answer: KeyItem;
    };
    "GET /relay/v1/admin/subscriptions": {
      query: {
        cursor?: string;
        limit?: number;
        q?: string;
        tenant_id?: string;
        room_id?: string;
        subscription_id?: string;
      };
      body: undefined;
      answer: Page_SubscriptionItem_;
    };
    "POST /relay/v1/rooms/{room_id}/invites/{invite_id}/preview": {
      query: Record<string, never>;
      body: RevocationPreview;
      answer: GivenAccess;
    };
    "POST /relay/v1/rooms/{room_id}/invites/{invite_id}/revoke": {
      query: Record<string, never>;
      body: Revocation;
      answer: Revoked;
    };
    "POST /relay/v1/rooms/{room_id}/transfer": {
      query: Record<string, never>;
      body: Transfer;
      answer: RoomAnswer;
    };
    "POST /relay/v1/rooms/{room_id}/entries/{entry_id}/redact": {
      query: Record<string, never>;
      body: undefined;
      answer: Entry;
    };
    "GET /relay/v1/admin/self": {
      query: Record<string, never>;
      body: undefined;
      answer: Identity;
    };
    "GET /relay/v1/admin/tenants": {
      query: {
        cursor?: string;
        limit?: number;
        q?: string;
        tenant_id?: string;
        name?: string;
      };
      body: undefined;
      answer: Page_TenantItem_;
    };
    "POST /relay/v1/admin/tenants": {
      query: Record<string, never>;
      body: TenantCreation;
      answer: TenantCreated;
    };
    "GET /relay/v1/admin/tenants/{tenant_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: TenantItem;
    };
    "PATCH /relay/v1/admin/tenants/{tenant_id}": {
      query: Record<string, never>;
      body: TenantChange;
      answer: TenantItem;
    };
    "DELETE /relay/v1/admin/tenants/{tenant_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "GET /relay/v1/admin/tenants/{tenant_id}/retention": {
      query: {
        days: number;
      };
      body: undefined;
      answer: Expiring;
    };
    "POST /relay/v1/admin/tenants/{tenant_id}/suspend": {
      query: Record<string, never>;
      body: undefined;
      answer: TenantItem;
    };
    "POST /relay/v1/admin/tenants/{tenant_id}/resume": {
      query: Record<string, never>;
      body: undefined;
      answer: TenantItem;
    };
    "GET /relay/v1/admin/tenants/{tenant_id}/export": {
      query: Record<string, never>;
      body: undefined;
      answer: undefined;
    };
    "GET /relay/v1/admin/tokens": {
      query: {
        cursor?: string;
        limit?: number;
        q?: string;
        tenant_id?: string;
        name?: string;
      };
      body: undefined;
      answer: Page_TokenItem_;
    };
    "POST /relay/v1/admin/tokens": {
      query: Record<string, never>;
      body: TokenCreation;
      answer: TokenCreated;
    };
    "DELETE /relay/v1/admin/tokens/{token_id}": {
      query: Record<string, never>;
      body: undefined;
      answer: Ok;
    };
    "GET /relay/v1/admin/tokens/{token_id}/made": {
      query: {
        since?: number;
      };
      body: undefined;
      answer: Made;
    };
    "POST /relay/v1/admin/tokens/{token_id}/revoke": {
      query: Record<string, never>;
      body: TokenRevocation;
      answer: EndedAccess;
    };
    "GET /relay/v1/admin/audit": {
      query: {
        cursor?: string;
        limit?: number;
        q?: string;
        tenant_id?: string;
        action?: Action;
        actor?: string;
        machine_id?: string;
        room_id?: string;
        token_id?: string;
        invite_id?: string;
      };
      body: undefined;
      answer: Page_AuditItem_;
    };
    "GET /metrics": {
      query: Record<string, never>;
      body: undefined;
      answer: undefined;
    };
    "GET /relay/v1/rooms/{room_id}/rendered": {
      query: {
        before?: number;
        limit?: number;
        after?: number;
        since?: number;
        order?: "newest" | "oldest";
        thread_id?: number;
        sender?: string;
      };
      body: undefined;
      answer: RenderedPage;
    };
    "GET /relay/v1/rooms/{room_id}/entries/{entry_id}/attachments/{number}/highlighted": {
      query: {
        start?: number;
      };
      body: undefined;
      answer: HighlightedPage;
    };
    "GET /relay/v1/rooms/{room_id}/councils/{council_id}/brief/rendered": {
      query: {
        part?: "recommendation";
      };
      body: undefined;
      answer: RenderedBrief;
    };
    "GET /relay/v1/rooms/{room_id}/opening": {
      query: {
        limit?: number;
        sender?: string;
        thread_id?: number;
      };
      body: undefined;
      answer: Opening;
    };
    "POST /relay/v1/rooms/{room_id}/qr-code": {
      query: Record<string, never>;
      body: LinkToDraw;
      answer: QrCode;
    };
    "GET /rooms/join": {
      query: Record<string, never>;
      body: undefined;
      answer: undefined;
    };
  }
}
