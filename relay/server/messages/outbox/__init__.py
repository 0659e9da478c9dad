"""What is owed to subscriptions, written in the transaction that causes it. `notifications` sends it."""
