"""A review's findings: read from its reviewers' answers, and checked against its attached change."""
