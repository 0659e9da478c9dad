import sys

from relay.shared.quick_imports import quick_imports


def main() -> None:
    with quick_imports():
        from relay.cli import main as commands

        commands.preload(sys.argv[1:])
    commands.main()


if __name__ == "__main__":
    main()
