"""A real git repository."""

import subprocess


class Repository:
    def __init__(self, folder):
        self.folder = folder
        if not (folder / ".git").exists():
            folder.mkdir(parents=True, exist_ok=True)
            self.git("init", "-q", "--initial-branch=main")

    def git(self, *arguments, check=True):
        command = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", *map(str, arguments)]
        return (
            subprocess.run(command, cwd=self.folder, check=check, capture_output=True).stdout.decode().strip()
        )

    def write(self, files):
        for name, content in files.items():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def commit(self, files):
        self.write(files).git("add", ".")
        self.git("commit", "-q", "-m", "Change")
        return self

    def stored(self):
        """All that git keeps."""
        return {each: each.read_bytes() for each in (self.folder / ".git").rglob("*") if each.is_file()}
