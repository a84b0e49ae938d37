"""For tests that have no use for kernel frames, whose names take longer to read than the rest."""

from support.flame import record

USER_SPACE_ONLY = ("-e", "cpu-clock:u")


def record_user_space(*command, flags=(), **options):
    return record(*command, flags=(*USER_SPACE_ONLY, *flags), **options)
