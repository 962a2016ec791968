import os
import pty
import select
import subprocess


def test_slow_read_shows_progress_on_a_terminal(files):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [files.tool, "--threads", "1", "/dev/stdin", "float64/2=-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=terminal,
    ) as process:
        rows = 0
        while rows < 20_000_000 and not select.select([screen], [], [], 0.2)[0]:
            process.stdin.write(b"1,2\n" * 100_000)
            rows += 100_000
        assert process.communicate()[0].decode() == f"{rows} x 2\n"
    os.close(terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    assert shown.startswith(b"\rreading 'stdin'")
