"""The command line. Each command imports what it needs when it runs, so that `--help` starts at once."""


def main() -> None:
    from issuetracker.cli.startup import spare_the_collector

    spare_the_collector()
    from issuetracker.cli.app import app

    app(prog_name="issuetracker")
