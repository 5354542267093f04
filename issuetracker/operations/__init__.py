"""What an operator can do. The command line, the API and the console all call these."""
