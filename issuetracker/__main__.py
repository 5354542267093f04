from issuetracker.cli import main

main()
