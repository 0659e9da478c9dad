from tests.released.release import first_release, release

__all__ = ["first_release", "release"]
