"""The command line. Each command imports what it needs when it runs, so that `--help` starts at once."""


def main() -> None:
    from issuetracker.cli.startup import start_lean

    start_lean()
    from issuetracker.cli.app import app

    app(prog_name="issuetracker")
