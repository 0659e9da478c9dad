"""The limits of a report of changed files."""

MOST_FILES = 1000
# A file is hashed under the repository's own key, and under those of shallow clones.
MOST_KEYS = 3
MOST_HASHES = MOST_FILES * MOST_KEYS
REPOSITORY_DIGITS = 8
# How long a change is remembered, and how often a running session says that it still stands.
KEPT_SECONDS = 86_400
RENEW_SECONDS = 600
